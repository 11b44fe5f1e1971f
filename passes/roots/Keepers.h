// The seam between the one analysis of roots and the ways of keeping them.
#ifndef STILLPOINT_PASSES_ROOTS_KEEPERS_H
#define STILLPOINT_PASSES_ROOTS_KEEPERS_H

#include "roots/RootPlan.h"

namespace stillpoint {

/// False of a call whose roots no statepoint can list.
bool canBeStatepoint(const llvm::CallBase &Call);

/// For the stackmap modes.
void keepInStatepoints(llvm::Function &F, const RootPlan &Plan);

/// For the gcroot and shadow modes. \p IsInTable says that the frametable is to
/// list the slots.
void keepInGCRoots(llvm::Function &F, const RootPlan &Plan, bool IsInTable);

} // namespace stillpoint

#endif
