// A user's own collector, OCaml's and Boehm's know nothing of exposure or
// cards. For them, the passes of this folder refuse what the input shows to be
// unsafe. Unlike the rule for our own collector, they cannot find it all.

#include "analysis/Places.h"
#include "foreign/Checks.h"
#include "support/Calls.h"
#include "support/Library.h"
#include "support/Passes.h"
#include "support/RuntimeFunctions.h"
#include "support/Settings.h"

#include "llvm/IR/InstIterator.h"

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

static void checkJoin(CallBase &Call) {
  Module &M = *Call.getModule();
  auto Result =
      declaredReferences(Call.getArgOperand(1), WordBytes, M.getDataLayout());
  const Function *Create = M.getFunction("pthread_create");
  if (Result && !Result->empty() && Create &&
      hasReferenceResultThreads(*Create))
    refuse(Call,
           describe(Call) +
               " reads a reference that no collection could see since its "
               "thread ended; return it in a field of the thread's argument");
}

static void checkThreads(CallBase &Call, Origins &Sources) {
  const LibraryRole Role = libraryRoleOf(&Call);
  if (Role == LibraryRole::JoinsPosixThread)
    checkJoin(Call);
  Value *Argument = nullptr;
  if (Role == LibraryRole::StartsPosixThread ||
      Role == LibraryRole::StartsCThread)
    Argument = Call.getArgOperand(Call.arg_size() - 1);
  else if (calls(&Call, RuntimeFunction::still_spawn))
    Argument = Call.getArgOperand(1);
  if (Argument && Argument->getType()->isPointerTy() &&
      Settings::of(*Call.getModule()).Heap == Collector::Boehm &&
      any_of(Sources.of(Argument),
             [](Origin From) { return isReference(From.Object); }))
    refuse(Call, "the conservative mode does not support a reference as a "
                 "thread's argument; pass it in a global");
}

bool CheckForeignPass::transform(Module &M, ModuleAnalysisManager &Analyses) {
  const Settings Chosen = Settings::of(M);
  if (Chosen.canExpose() || none_of(M, isFresh))
    return false;
  const QuietFunctions &Quiet = resultOf<QuietFunctionsAnalysis>(M, Analyses);
  Origins Sources(M);
  for (Function *F : freshFunctions(M)) {
    checkAddresses(*F, Quiet,
                   declarationOf(M, RuntimeFunction::still_alloc_fixed)
                       ? &Sources
                       : nullptr);
    for (CallBase *Call : callsIn(*F))
      checkThreads(*Call, Sources);
  }
  if (!wasRefused(M) && Chosen.Heap == Collector::Boehm)
    checkStores(M);
  return false;
}

} // namespace stillpoint
