// Lowers the exceptions that unwind by the frametable. The table gives the
// landing pad of each invoke in a function with still_personality.

#include "support/Calls.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Runtime.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {

/// A raise restores only general registers, so a pad must expect nothing of the
/// vector registers that some targets keep over calls. The table's writer
/// checks.
static void forgetVectorRegisters(Instruction &Before) {
  SmallVector<std::string> Clobbers;
  for (StringRef Name : TargetInfo::of(*Before.getModule()).KeptVectorRegisters)
    Clobbers.push_back(("~{" + Name + "}").str());
  if (Clobbers.empty())
    return;
  IRBuilder<> B(&Before);
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "",
                              join(Clobbers, ","), /*hasSideEffects=*/true));
}

/// The thread's copy is no root, so each pad takes it before anything else.
static void readExceptionsAtPads(Function &F) {
  Type *Reference = referenceType(F.getContext());
  auto Read = [&](Instruction &Where) {
    return RuntimeBuilder(&Where).loadThread(ThreadField::Exception, Reference,
                                             "caught");
  };
  AllocaInst *Latest = nullptr;
  for (CallBase *Call : callsIn(F)) {
    if (!calls(Call, RuntimeFunction::still_caught) || !isa<CallInst>(Call))
      continue;
    if (!Latest && usesFastExceptions(F))
      Latest = createSlot(F, Reference, "exception");
    Call->replaceAllUsesWith(
        Latest ? IRBuilder<>(Call).CreateLoad(Reference, Latest) : Read(*Call));
    Call->eraseFromParent();
  }
  if (!Latest)
    return;
  for (BasicBlock &Block : F)
    if (Block.isLandingPad()) {
      Instruction &First = *Block.getFirstInsertionPt();
      new StoreInst(Read(First), Latest, First.getIterator());
    }
  DominatorTree Dominators(F);
  PromoteMemToReg(Latest, Dominators);
}

bool LowerExceptionsPass::transform(Function &F, FunctionAnalysisManager &) {
  if (none_of(callsIn(F), [](CallBase *Call) {
        return isa<InvokeInst>(Call) ||
               calls(Call, RuntimeFunction::still_raise) ||
               calls(Call, RuntimeFunction::still_caught);
      }))
    return false;
  readExceptionsAtPads(F);
  for (CallBase *Call : callsIn(F)) {
    if (calls(Call, RuntimeFunction::still_raise)) {
      RuntimeBuilder B(Call);
      Call->setCalledOperand(
          B.declare(RuntimeFunction::still_raise_stub).getCallee());
      Call->setCallingConv(CallingConv::C);
      Call->addFnAttr(Attribute::get(F.getContext(), attribute::Leaf));
      Call->setDoesNotReturn();
      if (auto *Plain = dyn_cast<CallInst>(Call))
        Plain->setTailCall(false);
    }
  }
  for (BasicBlock &Block : F) {
    auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator());
    // Unwinding restores only what C keeps. These pass arguments as C does.
    if (Invoke && is_contained({CallingConv::Cold, CallingConv::PreserveMost,
                                CallingConv::PreserveAll},
                               Invoke->getCallingConv()))
      Invoke->setCallingConv(CallingConv::C);
    if (Invoke && usesFastExceptions(F))
      forgetVectorRegisters(*Invoke);
    if (Block.isLandingPad() && usesFastExceptions(F))
      forgetVectorRegisters(*Block.getFirstInsertionPt());
  }
  return true;
}

} // namespace stillpoint
