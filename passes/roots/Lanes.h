// Follows references through aggregates and vectors.
#ifndef STILLPOINT_PASSES_ROOTS_LANES_H
#define STILLPOINT_PASSES_ROOTS_LANES_H

#include "llvm/IR/Function.h"

namespace stillpoint {

/// Recomputes with scalars alone each reference that is extracted from a value
/// built in \p F, and drops members that are never used. A derived pointer that
/// came out of a vector would otherwise be taken for a base.
void resolveLanes(llvm::Function &F);

} // namespace stillpoint

#endif
