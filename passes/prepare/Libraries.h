// The library functions that move or keep references.
#ifndef STILLPOINT_PASSES_PREPARE_LIBRARIES_H
#define STILLPOINT_PASSES_PREPARE_LIBRARIES_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace stillpoint {

/// Looks after the references that qsort, new threads and throws are given.
void protectLibraryCalls(llvm::Module &M);
/// The call that throws what \p Allocate gives, if there is plainly just one.
llvm::CallBase *throwOf(llvm::CallBase &Allocate);
/// True if \p M may make roots of any memory, as it runs.
bool registersRoots(const llvm::Module &M);

} // namespace stillpoint

#endif
