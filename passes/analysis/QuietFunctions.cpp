#include "analysis/QuietFunctions.h"
#include "analysis/FunctionSets.h"
#include "support/Calls.h"
#include "support/Marks.h"

using namespace llvm;

namespace stillpoint {

QuietFunctions::QuietFunctions(Module &M) {
  findLargestSet(M, Quiet, [&](Instruction &I) { return mayCollect(I); });
}

bool QuietFunctions::mayCollect(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  CallKind Kind = classifyCall(*Call);
  return Kind != CallKind::Leaf &&
         (Kind != CallKind::Managed || Call->hasFnAttr(attribute::Safepoint) ||
          !Quiet.contains(dyn_cast<Function>(Call->getCalledOperand())));
}

} // namespace stillpoint
