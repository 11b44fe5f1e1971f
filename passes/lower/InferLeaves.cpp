// Marks the calls that cannot collect, which then need no statepoint. It runs
// after the last inlining and the placing of polls, which would undo the proof.

#include "Passes.h"
#include "support/Calls.h"

using namespace llvm;

namespace stillpoint {

bool InferLeavesPass::transform(Module &M, ModuleAnalysisManager &) {
  QuietFunctions Quiet(M);
  bool Changed = false;
  for (Function *F : pendingFunctions(M))
    for (CallBase *Call : callsIn(*F))
      if (isSafepoint(*Call) && !Quiet.mayCollect(*Call)) {
        Call->addFnAttr(Attribute::get(M.getContext(), attribute::Leaf));
        Changed = true;
      }
  return Changed;
}

} // namespace stillpoint
