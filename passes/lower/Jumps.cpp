// Keeps the runtime's view of the stack right over setjmp and longjmp.

#include "support/Calls.h"
#include "support/Library.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stillpoint {

/// Native code has jumped here. A collection may still be reading the frames
/// that it left, which end at the thread's last transition.
static void resumeAfterNativeJump(RuntimeBuilder &B) {
  constexpr uint64_t Clearance = 512;
  B.beginRarely(
      B.CreateIsNull(B.loadThread(ThreadField::Managed, B.getInt64Ty())),
      "jumped");
  Value *Own = B.CreateStackSave();
  Value *Depth = B.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, B.CreatePtrToInt(Own, B.getInt64Ty()),
      B.loadThread(ThreadField::Transition, B.getInt64Ty()));
  AllocaInst *Skipped =
      B.CreateAlloca(B.getInt8Ty(), B.CreateAdd(Depth, B.getInt64(Clearance)));
  B.CreateStore(B.getInt8(0), Skipped, /*isVolatile=*/true);
  B.callDirectly(RuntimeFunction::still_after_longjmp, Own);
  B.CreateStackRestore(Own);
}

bool GuardJumpsPass::transform(Function &F, FunctionAnalysisManager &) {
  bool Changed = false;
  for (CallBase *Call : callsIn(F)) {
    if (libraryRoleOf(Call) == LibraryRole::LongJump) {
      RuntimeBuilder(Call).callDirectly(RuntimeFunction::still_before_longjmp,
                                        Call->getArgOperand(0));
      Changed = true;
    } else if (Call->hasFnAttr(Attribute::ReturnsTwice)) {
      isolateInvokeResults(F);
      RuntimeBuilder B(Call);
      // A jump brings back the registers' old values. The callers' roots must
      // be in this frame instead, where collections update them.
      B.CreateIntrinsic(Intrinsic::eh_unwind_init, {});
      B.SetInsertPoint(pointAfter(Call));
      resumeAfterNativeJump(B);
      Changed = true;
    }
  }
  return Changed;
}

} // namespace stillpoint
