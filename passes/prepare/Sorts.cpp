// qsort is the one libc function that moves references about, in buffers of its
// own and with no barrier. Where its comparison reads references, the array is
// logged first and no collection runs until it returns.

#include "prepare/Steps.h"
#include "support/Calls.h"
#include "support/Markers.h"
#include "support/References.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

static bool readsElementWithReferences(Instruction &I) {
  if (isa<LoadInst>(I))
    return holdsReferences(I.getType()) && isRawPointer(I.getOperand(0)) &&
           !isOutsideHeap(I.getOperand(0));
  auto *Copy = isa<MemTransferInst>(I) || isHiddenWrite(&I)
                   ? dyn_cast<AllocaInst>(I.getOperand(0))
                   : nullptr;
  return Copy && holdsReferences(Copy->getAllocatedType());
}

static bool comparesReferences(Value *Comparison) {
  auto *F = dyn_cast<Function>(Comparison);
  return F && any_of(instructions(F), readsElementWithReferences);
}

void protectSorts(Function &F) {
  enum Operand : uint8_t { Base, Count, Size, Comparison };
  Module &M = *F.getParent();
  Settings Chosen = Settings::of(M);
  if (Chosen.isTablesOnly() || Chosen.Roots == STILL_ROOTS_CONSERVATIVE)
    return;
  for (CallBase *Call : callsIn(F)) {
    if (!is_contained({"qsort", "qsort_r"}, calleeName(Call)) ||
        Call->arg_size() <= Comparison ||
        !comparesReferences(Call->getArgOperand(Comparison)))
      continue;
    isolateInvokeResults(F);
    RuntimeBuilder B(Call);
    B.CreateCall(
        M.getOrInsertFunction("still_pause_collection", B.getVoidTy()));
    B.callLeaf(
        "still_log_range",
        {B.CreatePointerCast(Call->getArgOperand(Base), B.getPtrTy()),
         B.CreateMul(Call->getArgOperand(Count), Call->getArgOperand(Size))});
    B.SetInsertPoint(pointAfter(Call));
    B.CreateCall(
        M.getOrInsertFunction("still_resume_collection", B.getVoidTy()));
  }
}

} // namespace stillpoint
