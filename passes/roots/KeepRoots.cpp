// Plans the roots of a function, and has them kept in the way that the module's
// mode asks for.

#include "emit/Switches.h"
#include "roots/Keepers.h"
#include "support/Calls.h"
#include "support/Passes.h"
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
  switch (Chosen.Roots.Keeper) {
  case contract::RootKeeper::Statepoints: {
    const bool MayRelocate = !mustAvoidRegisters(*F.getParent());
    keepInStatepoints(
        F, planRoots(F, {.HasDerivedPointers =
                             MayRelocate && Chosen.Heap != Collector::OCaml,
                         .HasRegisters = MayRelocate,
                         .CanListRoots = canBeStatepoint}));
    break;
  }
  case contract::RootKeeper::Slots:
    keepInGCRoots(F, planRoots(F, {.HasDerivedPointers = false}),
                  /*IsInTable=*/!Chosen.hasShadowStack());
    break;
  case contract::RootKeeper::Nothing:
    break;
  }
  return true;
}

} // namespace stillpoint
