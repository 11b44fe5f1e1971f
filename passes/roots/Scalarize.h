// Reduces what is live across safepoints to single, defined references.
#ifndef STILLPOINT_PASSES_ROOTS_SCALARIZE_H
#define STILLPOINT_PASSES_ROOTS_SCALARIZE_H

#include "llvm/IR/Function.h"

namespace stillpoint {

/// Afterwards, across a site: no aggregate or vector carries a reference that
/// is used, no pointer is a constant offset from another, and no reference is
/// undefined. No edge out of an invoke leads to a phi of references.
void scalarizeRoots(llvm::Function &F);

} // namespace stillpoint

#endif
