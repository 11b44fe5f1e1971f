// Links the llvm.gcroot slots of each frame into a shadow stack, by LLVM's own
// lowering, and then makes up for what that leaves out: a chain for each stack
// rather than one for the process, tail calls, and handlers.

#include "support/Calls.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Runtime.h"

#include "llvm/CodeGen/ShadowStackGCLowering.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

/// LLVM pops between a tail call and its return.
static void restoreTailCall(BasicBlock &Block, Value *Head) {
  auto *Pop = dyn_cast_or_null<StoreInst>(Block.getTerminator()->getPrevNode());
  if (!isa<ReturnInst>(Block.getTerminator()) || !Pop ||
      Pop->getPointerOperand() != Head)
    return;
  Instruction *Before = Pop->getPrevNode();
  while (Before && (Before == Pop->getValueOperand() ||
                    (isa<GetElementPtrInst>(Before) && Before->hasOneUse())))
    Before = Before->getPrevNode();
  if (auto *Call = dyn_cast_or_null<CallInst>(Before);
      Call && Call->isTailCall() && !is_contained(Pop->operands(), Call))
    Call->moveAfter(Pop);
}

/// Frames that are left by unwinding or a jump do not pop themselves.
static void resetWhereControlLands(Function &F, GlobalVariable &Head) {
  SmallVector<BasicBlock::iterator> Landings;
  BasicBlock::iterator Pushed = F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (isa<LandingPadInst>(I) ||
        (Call && Call->hasFnAttr(Attribute::ReturnsTwice)))
      Landings.push_back(pointAfter(&I));
    else if (isa<StoreInst>(I) && I.getOperand(1) == &Head &&
             !isa<LoadInst>(I.getOperand(0)))
      Pushed = std::next(I.getIterator());
  }
  if (auto *Push = dyn_cast_or_null<StoreInst>(Pushed->getPrevNode()))
    setMark(*cast<AllocaInst>(objectOf(Push->getValueOperand())),
            RootSlotsMark);
  if (Landings.empty())
    return;
  Value *Own = new LoadInst(Head.getValueType(), &Head, "own", Pushed);
  for (BasicBlock::iterator Landing : Landings)
    new StoreInst(Own, &Head, Landing);
}

bool LinkShadowStackPass::transform(Module &M,
                                    ModuleAnalysisManager &Analyses) {
  SmallVector<Function *> Functions = pendingFunctions(M);
  if (Functions.empty())
    return false;
  GlobalVariable *Head = M.getOrInsertGlobal(
      "llvm_gc_root_chain", PointerType::getUnqual(M.getContext()));
  SmallVector<Function *> Throwing;
  for (Function *F : Functions) {
    F->setGC("shadow-stack");
    // Otherwise LLVM wraps every call in a cleanup.
    if (!F->doesNotThrow())
      Throwing.emplace_back(F)->setDoesNotThrow();
  }
  Analyses.invalidate(M, PreservedAnalyses::none());
  ShadowStackGCLoweringPass().run(M, Analyses);
  for (Function *F : Throwing)
    F->removeFnAttr(Attribute::NoUnwind);
  for (Function *F : Functions) {
    F->setGC(StrategyName.str());
    hoistStaticAllocas(*F);
    for (BasicBlock &Block : *F)
      restoreTailCall(Block, Head);
    resetWhereControlLands(*F, *Head);
  }

  for (User *U : to_vector(Head->users())) {
    auto *Access = cast<Instruction>(U);
    RuntimeBuilder B(Access);
    if (isa<LoadInst>(Access))
      Access->replaceAllUsesWith(
          B.loadThread(ThreadField::ShadowFrames, Access->getType()));
    else
      B.storeThread(ThreadField::ShadowFrames, Access->getOperand(0));
    Access->eraseFromParent();
  }
  Head->eraseFromParent();
  return true;
}

} // namespace stillpoint
