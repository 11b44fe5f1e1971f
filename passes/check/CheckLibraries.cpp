// Refuses the calls of libraries and intrinsics that would hide references.

#include "analysis/Places.h"
#include "check/Checks.h"
#include "support/Calls.h"
#include "support/Diagnostics.h"
#include "support/Library.h"
#include "support/Marks.h"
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
  if (libraryRoleOf(&Call) == LibraryRole::SwapContext &&
      !Settings::of(M).isTablesOnly())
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
