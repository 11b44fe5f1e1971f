// Marks the calls that cannot collect, which then need no statepoint. It runs
// after the last inlining and the placing of polls, which would undo the proof.

#include "analysis/QuietFunctions.h"
#include "support/Calls.h"
#include "support/Passes.h"

#include "llvm/ADT/Statistic.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-infer-leaves"

ALWAYS_ENABLED_STATISTIC(NumQuietCalls, "Calls proved not to collect");

namespace stillpoint {

bool InferLeavesPass::transform(Module &M, ModuleAnalysisManager &Analyses) {
  const QuietFunctions &Quiet = resultOf<QuietFunctionsAnalysis>(M, Analyses);
  bool Changed = false;
  for (Function *F : pendingFunctions(M))
    for (CallBase *Call : callsIn(*F))
      if (isSafepoint(*Call) && !Quiet.mayCollect(*Call)) {
        Call->addFnAttr(Attribute::get(M.getContext(), attribute::Leaf));
        ++NumQuietCalls;
        Changed = true;
      }
  return Changed;
}

} // namespace stillpoint

#undef DEBUG_TYPE
