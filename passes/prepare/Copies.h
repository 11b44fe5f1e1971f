// Keeps LLVM from copying references as if they were numbers.
#ifndef STILLPOINT_PASSES_PREPARE_COPIES_H
#define STILLPOINT_PASSES_PREPARE_COPIES_H

#include "llvm/IR/Instructions.h"

namespace stillpoint {

/// Splits loads and stores of aggregates that hold references by member.
void splitAggregateAccesses(llvm::Function &F);

/// Hides each block write that may touch references, or spells it out by type.
void protectBlockWrites(llvm::Function &F);
/// Reconsiders a hidden write, whose operands may by now have types.
bool typeHiddenWrite(llvm::CallInst &Hidden);

} // namespace stillpoint

#endif
