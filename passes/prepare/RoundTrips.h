// References that are cast to integers and back.
#ifndef STILLPOINT_PASSES_PREPARE_ROUNDTRIPS_H
#define STILLPOINT_PASSES_PREPARE_ROUNDTRIPS_H

#include "llvm/IR/Function.h"

namespace stillpoint {

/// Makes an offset from a reference of each address that is computed from it as
/// an integer, and then becomes a reference again.
void foldRoundTrips(llvm::Function &F);

/// Removes the casts that nothing uses, and what repacks them.
void removeDeadCasts(llvm::Function &F);

} // namespace stillpoint

#endif
