#include "analysis/FunctionSets.h"
#include "support/Marks.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

void findLargestSet(Module &M, SmallPtrSetImpl<const Function *> &Set,
                    function_ref<bool(Instruction &)> Breaks) {
  for (const Function &F : M)
    if (isManaged(F) && !isLowered(F) && F.hasExactDefinition())
      Set.insert(&F);
  SmallVector<Function *> Removed;
  for (Function &F : M)
    if (Set.contains(&F) && any_of(instructions(F), Breaks)) {
      Set.erase(&F);
      Removed.push_back(&F);
    }
  while (!Removed.empty())
    for (User *U : Removed.pop_back_val()->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Breaks(*Call) && Set.erase(Call->getFunction()))
        Removed.push_back(Call->getFunction());
}

} // namespace stillpoint
