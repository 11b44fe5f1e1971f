// The library functions that move or keep references.
#ifndef STILLPOINT_PASSES_PREPARE_LIBRARIES_H
#define STILLPOINT_PASSES_PREPARE_LIBRARIES_H

#include "llvm/IR/Module.h"

namespace stillpoint {

/// Looks after the addresses that qsort and new threads are given.
void protectLibraryCalls(llvm::Function &F);

} // namespace stillpoint

#endif
