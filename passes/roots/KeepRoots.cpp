// Plans the roots of a function, and has them kept in the way that the module's
// mode asks for.

#include "Passes.h"
#include "roots/Keepers.h"
#include "support/Calls.h"
#include "support/References.h"
#include "support/Settings.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

/// Removes what tells code generation that a word or an address is the same
/// after a collection.
static void forgetInvariance(Function &F) {
  for (Argument &A : F.args())
    if (isReference(&A))
      for (Attribute::AttrKind Kind :
           {Attribute::NoAlias, Attribute::Dereferenceable, Attribute::Returned,
            Attribute::DereferenceableOrNull, Attribute::Writable})
        A.removeAttr(Kind);
  for (Instruction &I : instructions(F)) {
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Load && holdsReferences(Load->getType())) {
      Load->setMetadata(LLVMContext::MD_invariant_load, nullptr);
      Load->setMetadata(LLVMContext::MD_invariant_group, nullptr);
      Load->setMetadata(LLVMContext::MD_tbaa, nullptr);
    }
    if (auto *Call = dyn_cast<CallBase>(&I); Call && isSafepoint(I))
      for (unsigned Index = 0; Index < Call->arg_size(); ++Index)
        Call->removeParamAttr(Index, Attribute::Returned);
  }
}

bool KeepRootsPass::transform(Function &F, FunctionAnalysisManager &) {
  if (!usesReferences(F))
    return false;
  forgetInvariance(F);
  Settings Chosen = Settings::of(*F.getParent());
  if (Chosen.Roots <= STILL_ROOTS_STACKMAP_SPILL)
    keepInStatepoints(
        F, planRoots(F, {.HasDerivedPointers = Chosen.Heap != Collector::OCaml,
                         .CanListRoots = canBeStatepoint}));
  else
    keepInGCRoots(F, planRoots(F, {.HasDerivedPointers = false}),
                  Chosen.Roots == STILL_ROOTS_GCROOT);
  return true;
}

} // namespace stillpoint
