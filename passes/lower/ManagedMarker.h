// The word by which a caller knows a managed function; see contract.h.
#ifndef STILLPOINT_PASSES_LOWER_MANAGEDMARKER_H
#define STILLPOINT_PASSES_LOWER_MANAGEDMARKER_H

#include "support/Runtime.h"

namespace stillpoint {

void addManagedMarker(llvm::Function &F);

/// Ends the builder's block with a branch on whether \p Callee has the marker.
void branchOnManagedMarker(RuntimeBuilder &B, llvm::Value *Callee,
                           llvm::BasicBlock *Managed, llvm::BasicBlock *Native);

} // namespace stillpoint

#endif
