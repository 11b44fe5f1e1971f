#include "analysis/QuietFunctions.h"
#include "support/Calls.h"
#include "support/Marks.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stillpoint {

QuietFunctions::QuietFunctions(const Module &M) {
  for (const Function &F : M)
    if (isManaged(F) && !isLowered(F) && F.hasExactDefinition())
      Quiet.insert(&F);
  SmallVector<const Function *> Collecting;
  for (const Function &F : M)
    if (Quiet.contains(&F) &&
        any_of(instructions(F),
               [&](const Instruction &I) { return mayCollect(I); })) {
      Quiet.erase(&F);
      Collecting.push_back(&F);
    }
  while (!Collecting.empty())
    for (const Use &U : Collecting.pop_back_val()->uses()) {
      const auto *Call = dyn_cast<CallBase>(U.getUser());
      if (Call && Call->isCallee(&U) && isSafepoint(*Call) &&
          Quiet.erase(Call->getFunction()))
        Collecting.push_back(Call->getFunction());
    }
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
