#include "prepare/RoundTrips.h"
#include "analysis/AddressFlow.h"
#include "support/References.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

void removeDeadCasts(Function &F) {
  for (BasicBlock &Block : reverse(F))
    for (Instruction &I : make_early_inc_range(reverse(Block)))
      if (isa<CastInst, InsertValueInst>(I) && I.use_empty())
        I.eraseFromParent();
}

/// The one cast of a reference that \p V is an offset from, or null.
static Instruction *soleOrigin(Value *V, const AddressFlow &Flow) {
  while (Flow.of(V).Weight == 1) {
    auto *I = cast<Instruction>(V);
    if (exposesAddress(*I))
      return isa<PtrToIntInst>(I) ? I : nullptr;
    if (!I->isBinaryOp() ||
        (Flow.of(I->getOperand(0)) && Flow.of(I->getOperand(1))))
      break;
    V = I->getOperand(Flow.of(I->getOperand(0)) ? 0 : 1);
  }
  return nullptr;
}

void foldRoundTrips(Function &F) {
  AddressFlow Flow(F);
  if (Flow.values().empty())
    return;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isa<IntToPtrInst>(I) && isReference(&I))
      if (Instruction *Origin = soleOrigin(I.getOperand(0), Flow)) {
        IRBuilder<> B(&I);
        Value *Same = Origin->getOperand(0);
        if (I.getOperand(0) != Origin)
          Same = B.CreatePtrAdd(Same, B.CreateSub(I.getOperand(0), Origin));
        I.replaceAllUsesWith(Same);
        I.eraseFromParent();
      }
  removeDeadCasts(F);
}

} // namespace stillpoint
