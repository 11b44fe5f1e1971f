// Boehm's collector does not scan malloc memory, so a reference that is plainly
// stored there is refused.

#include "analysis/Places.h"
#include "foreign/Checks.h"
#include "support/Calls.h"
#include "support/Library.h"
#include "support/Passes.h"
#include "support/Settings.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stillpoint {

static bool isUnscannedMemory(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  return Call && isRawPointer(V) &&
         ((libFuncOf(V) != NotLibFunc &&
           (Call->returnDoesNotAlias() ||
            Call->hasFnAttr(Attribute::AllocSize))) ||
          libraryRoleOf(V) == LibraryRole::AllocatesUnscanned);
}

static void refuseUnscanned(Instruction &Write, Value &Memory) {
  refuse(Write, "a reference is stored in memory " + describeValue(Memory) +
                    ", which Boehm's collector does not scan; allocate with "
                    "still_alloc, or choose another way of finding roots");
}

static bool storesReference(Instruction &I) {
  Value *Written = writtenValue(I);
  return Written && !isa<Constant>(Written) &&
         holdsReferences(Written->getType()) &&
         isRawPointer(accessedAddress(I)) && !isOutsideHeap(accessedAddress(I));
}

static bool copiesReference(Instruction &I, Origins &Sources) {
  auto *Copy = dyn_cast<MemTransferInst>(&I);
  return Copy && isRawPointer(Copy->getRawDest()) &&
         !isOutsideHeap(Copy->getRawDest()) &&
         any_of(Sources.of(Copy->getRawSource()), [](Origin From) {
           auto *Variable = dyn_cast<AllocaInst>(From.Object);
           return Variable && !From.IsShared &&
                  holdsReferences(Variable->getAllocatedType());
         });
}

void checkStores(Module &M) {
  Origins Sources(M);
  // Each search may take in the whole module.
  size_t SearchesLeft = 1000;
  for (Function *F : freshFunctions(M))
    for (Instruction &I : instructions(*F)) {
      if (!(storesReference(I) || isa<MemTransferInst>(I)) || SearchesLeft == 0)
        continue;
      --SearchesLeft;
      if (isa<MemTransferInst>(I) && !copiesReference(I, Sources))
        continue;
      // A branch or another struct's field may be what keeps the two apart.
      SmallVector<Origin> From = Sources.of(
          isa<MemTransferInst>(I) ? I.getOperand(0) : accessedAddress(I).get());
      if (!From.empty() &&
          all_of(From, [](Origin O) { return isUnscannedMemory(O.Object); }))
        return refuseUnscanned(I, *From.front().Object);
    }
}

/// Inlining shows more of these, such as the buffer of a std::vector.
bool RecheckStoresPass::transform(Function &F, FunctionAnalysisManager &) {
  for (Instruction &I : make_filter_range(instructions(F), storesReference)) {
    SmallVector<const Value *> Targets;
    getUnderlyingObjects(accessedAddress(I), Targets);
    if (const auto *Found = find_if(Targets, isUnscannedMemory);
        Found != Targets.end())
      refuseUnscanned(I, *const_cast<Value *>(*Found));
  }
  return false;
}

} // namespace stillpoint
