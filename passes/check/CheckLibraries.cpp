// Refuses the calls of libraries and intrinsics that would hide references.

#include "analysis/Places.h"
#include "check/Checks.h"
#include "support/Diagnostics.h"
#include "support/Library.h"
#include "support/Marks.h"
#include "support/Settings.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stillpoint {

void checkLibraryCall(CallBase &Call) {
  Module &M = *Call.getModule();

  if (Call.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp)
    refuse(Call, "the runtime cannot follow __builtin_longjmp; use setjmp and "
                 "longjmp");
  if (auto *Write = dyn_cast<AnyMemTransferInst>(&Call);
      Write && Write->isAtomic() && !Write->hasFnAttr(attribute::RawData) &&
      Write->getElementSizeInBytes() >= WordBytes)
    refuse(Call, describe(Call) + " can be given no write barrier; use "
                                  "llvm.memmove, or a loop of atomic stores");
  if (libraryRoleOf(&Call) == LibraryRole::SwapContext &&
      !Settings::of(M).isTablesOnly())
    refuse(Call, describe(Call) + " hides a stack from the collector; use "
                                  "still_stack_switch or still_fiber_resume");
}

} // namespace stillpoint
