// Lowers the exceptions that unwind by the frametable. The table gives the
// landing pad of each invoke in a function with still_personality.

#include "Passes.h"
#include "support/Calls.h"
#include "support/References.h"
#include "support/Runtime.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {

/// A raise restores only general registers, so a pad must expect nothing of the
/// vector registers that some targets keep over calls. The table's writer
/// checks.
static void forgetVectorRegisters(Instruction &Before) {
  const Triple &Target = Before.getModule()->getTargetTriple();
  if (Target.isX86() && !Target.isOSWindows())
    return;
  constexpr unsigned LastKept = 15;
  std::string Clobbers;
  for (unsigned I = Target.isX86() ? 6 : 8; I <= LastKept; ++I)
    Clobbers += (Twine(Clobbers.empty() ? "" : ",") +
                 (Target.isX86() ? "~{xmm" : "~{d") + Twine(I) + "}")
                    .str();
  IRBuilder<> B(&Before);
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "",
                              Clobbers, /*hasSideEffects=*/true));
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
    if (calleeName(Call) != "still_caught" || !isa<CallInst>(Call) ||
        !isReference(Call))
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
  readExceptionsAtPads(F);
  for (CallBase *Call : callsIn(F)) {
    if (calleeName(Call) == "still_raise") {
      RuntimeBuilder B(Call);
      Call->setCalledOperand(
          B.declareStub("still_raise_stub", Call->getFunctionType()));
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
