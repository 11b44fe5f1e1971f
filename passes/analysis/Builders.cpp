#include "analysis/Builders.h"
#include "analysis/FunctionSets.h"
#include "support/Allocation.h"

using namespace llvm;

namespace stillpoint {

Builders::Builders(Module &M) {
  findLargestSet(M, Functions, [&](Instruction &I) { return isObservable(I); });
}

bool Builders::isObservable(Instruction &I) const {
  if (!I.mayHaveSideEffects() || Allocation::match(&I) ||
      I.isLifetimeStartOrEnd() || I.isDroppable())
    return false;
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return !Store->isSimple() ||
           !Allocation::match(objectOf(Store->getPointerOperand()));
  auto *Call = dyn_cast<CallBase>(&I);
  return !Call || !Functions.contains(Call->getCalledFunction());
}

} // namespace stillpoint
