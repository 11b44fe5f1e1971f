// Lowers the exceptions that unwind by the frametable. The table gives the
// landing pad of each invoke in a function with still_personality.

#include "Passes.h"
#include "support/Calls.h"
#include "support/References.h"
#include "support/Runtime.h"

#include "llvm/IR/InlineAsm.h"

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

bool LowerExceptionsPass::transform(Function &F, FunctionAnalysisManager &) {
  bool Changed = F.hasPersonalityFn();
  for (CallBase *Call : callsIn(F)) {
    StringRef Name = calleeName(Call);
    RuntimeBuilder B(Call);
    if (Name == "still_caught" && isa<CallInst>(Call)) {
      Call->replaceAllUsesWith(
          B.loadThread(ThreadField::Exception, Call->getType(), "caught"));
      Call->eraseFromParent();
      Changed = true;
    } else if (Name == "still_raise") {
      Call->setCalledOperand(
          B.declareStub("still_raise_stub", Call->getFunctionType()));
      Call->setCallingConv(CallingConv::C);
      Call->addFnAttr(Attribute::get(F.getContext(), attribute::Leaf));
      Call->setDoesNotReturn();
      if (auto *Plain = dyn_cast<CallInst>(Call))
        Plain->setTailCall(false);
      Changed = true;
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
  return Changed;
}

} // namespace stillpoint
