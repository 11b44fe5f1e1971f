#include "lower/Cursor.h"
#include "support/References.h"
#include "support/Runtime.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {

/// False of a loop with a call that would have the register saved.
static bool findStubCalls(const Loop &L,
                          SmallVectorImpl<Instruction *> &Stubs) {
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || isa<IntrinsicInst>(Call))
        continue;
      if (!isa<CallInst>(Call) ||
          !callsRuntimeFunctionThat(Call, RuntimeFunctionInfo::Stub))
        return false;
      Stubs.push_back(Call);
    }
  return true;
}

void forwardCursorInLoops(Function &F, ArrayRef<Bump> Bumps) {
  if (Bumps.empty() || F.hasOptNone())
    return;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  MapVector<Loop *, SmallVector<Bump>> ByLoop;
  for (const Bump &Each : Bumps)
    if (Loop *L = Loops.getLoopFor(Each.Load->getParent());
        L && L->isInnermost())
      ByLoop[L].push_back(Each);

  SmallVector<AllocaInst *> Variables;
  for (auto &[L, Own] : ByLoop) {
    SmallVector<Instruction *> Stubs;
    BasicBlock *Before = L->getLoopPredecessor();
    if (!Before || isa<CallBase>(Before->getTerminator()) ||
        !findStubCalls(*L, Stubs))
      continue;
    Type *Word = Own.front().Load->getType();
    AllocaInst *Cursor = Variables.emplace_back(createSlot(F, Word, "cursor"));
    auto Reload = [&](Instruction *Where) {
      RuntimeBuilder B(Where);
      B.CreateStore(B.loadThread(ThreadField::Cursor, Word), Cursor);
    };
    Reload(Before->getTerminator());
    for (Instruction *Stub : Stubs)
      if (calls(Stub, RuntimeFunction::still_poll_stub))
        Reload(Stub->getNextNode());
    for (auto [Load, Store] : Own) {
      Load->setOperand(0, Cursor);
      new StoreInst(Store->getValueOperand(), Cursor, Store->getIterator());
    }
  }
  PromoteMemToReg(Variables, Dominators);
}

} // namespace stillpoint
