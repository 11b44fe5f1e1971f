// Refuses the calls of libraries and intrinsics that would hide references.

#include "prepare/Steps.h"
#include "support/Calls.h"
#include "support/Diagnostics.h"
#include "support/Marks.h"
#include "support/Places.h"
#include "support/Settings.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stillpoint {

static bool hasReferenceResultThreads(const Function &Create) {
  return any_of(Create.users(), [](const User *U) {
    return any_of(U->operand_values(), [](const Value *Operand) {
      const auto *Routine = dyn_cast<Function>(Operand);
      return Routine && any_of(instructions(Routine), [](const Instruction &I) {
               const auto *Return = dyn_cast<ReturnInst>(&I);
               const Value *Result =
                   Return ? Return->getReturnValue() : nullptr;
               return Result && isReference(Result) && !isa<Constant>(Result);
             });
    });
  });
}

void checkLibraryCall(CallBase &Call) {
  Module &M = *Call.getModule();
  StringRef Name = calleeName(&Call);
  if (Call.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp)
    refuse(Call, "the runtime cannot follow __builtin_longjmp; use setjmp and "
                 "longjmp");
  if (auto *Write = dyn_cast<AnyMemIntrinsic>(&Call);
      Write && Write->isAtomic() && !Write->hasFnAttr(attribute::RawData) &&
      Write->getElementSizeInBytes() >= WordBytes)
    refuse(Call, describe(Call) + " can be given no write barrier; use "
                                  "llvm.memmove, or a loop of atomic stores");
  if (is_contained({"still_alloc_fixed", "still_resize", "still_ephemeron",
                    "still_ephemeron_key", "still_ephemeron_value",
                    "still_handle_get", "still_caught"},
                   Name) &&
      !isReference(&Call) && !Call.use_empty())
    refuse(Call,
           describe(Call) + " has the wrong type; it returns ptr addrspace(1)");
  if (Name == "swapcontext" && !Settings::of(M).isTablesOnly())
    refuse(Call, describe(Call) + " hides a stack from the collector; use "
                                  "still_stack_switch or still_fiber_resume");
  if (Name != "pthread_join" || Call.arg_size() != 2)
    return;
  auto Result =
      declaredReferences(Call.getArgOperand(1), WordBytes, M.getDataLayout());
  const Function *Create = M.getFunction("pthread_create");
  if (Result && !Result->empty() && Create &&
      hasReferenceResultThreads(*Create))
    refuse(Call, describe(Call) +
                     " reads a reference that no collection could "
                     "see since its thread ended; return it in a field of the "
                     "thread's argument");
}

} // namespace stillpoint
