// Refuses a reference that is stored where the very allocation in its function
// says that there is none, or that becomes a floating-point number. `stillc
// --check` finds the rest as the program runs.

#include "analysis/AddressFlow.h"
#include "analysis/Places.h"
#include "support/Allocation.h"
#include "support/Passes.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

static void checkField(Instruction &Write, Value &Written, Place Target) {
  const std::optional<Allocation> Object = Allocation::match(Target.Object);
  if (Target.Offset && *Target.Offset % WordBytes != 0 &&
      (Object || isa<AllocaInst, GlobalVariable>(Target.Object)))
    refuse(Write, describe(Written) + " is stored at a misaligned offset in " +
                      describe(*Target.Object) +
                      "; keep references at multiples of 8 bytes");
  else if (Object && Object->isReferenceAt(Target.Offset) == false)
    refuse(Write, "the reference " + describeValue(Written) +
                      " is stored where " + describe(*Target.Object) +
                      " has raw data, which the collector does not scan; count "
                      "it among the object's references");
}

/// No barrier looks at floating-point stores.
static void checkFloats(Function &F) {
  const AddressFlow Flow(F);
  for (Instruction *Word : Flow.values())
    for (User *U : Word->users())
      if (isa<BitCastInst>(U) && U->getType()->isFPOrFPVectorTy() &&
          Word->getOpcode() == Instruction::Or)
        refuse(*cast<Instruction>(U),
               "the address taken by " + describe(*Flow.of(Word).Origin) +
                   " is boxed in a floating-point number, where no collection "
                   "looks; keep such values as references or integers");
}

bool CheckFieldsPass::transform(Module &M, ModuleAnalysisManager &) {
  PlaceFinder Places(M.getDataLayout());
  for (Function *F : freshFunctions(M)) {
    checkFloats(*F);
    for (Instruction &I : instructions(*F))
      if (Value *Written = writtenValue(I);
          Written && !isa<Constant>(Written) &&
          holdsReferences(Written->getType()) &&
          !I.hasMetadata(metadata::Union))
        checkField(I, *Written, Places.find(accessedAddress(I)));
  }
  return false;
}

} // namespace stillpoint
