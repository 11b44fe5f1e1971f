// Finds derived pointers that travel inside aggregates and vectors.
#ifndef STILLPOINT_PASSES_ROOTS_LANES_H
#define STILLPOINT_PASSES_ROOTS_LANES_H

#include "llvm/IR/Function.h"

namespace stillpoint {

/// Recomputes, with scalars alone, each reference that is extracted from a
/// value that may hold a derived pointer. It would otherwise be taken for a
/// base.
void exposeDerivedLanes(llvm::Function &F);

} // namespace stillpoint

#endif
