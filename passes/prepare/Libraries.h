// The library functions that move or keep references.
#ifndef STILLPOINT_PASSES_PREPARE_LIBRARIES_H
#define STILLPOINT_PASSES_PREPARE_LIBRARIES_H

#include "llvm/IR/Module.h"

namespace stillpoint {

/// Makes each pointer to realloc, memcpy or memmove lead to managed code, since
/// a call through it must carry the cards of what it moves.
void protectLibraryPointers(llvm::Module &M);

/// Looks after the addresses that qsort and new threads are given.
void protectLibraryCalls(llvm::Function &F);

} // namespace stillpoint

#endif
