// Variables that are roots for as long as their function runs.
#ifndef STILLPOINT_PASSES_ROOTS_STACKOBJECTS_H
#define STILLPOINT_PASSES_ROOTS_STACKOBJECTS_H

#include "support/References.h"

#include "llvm/IR/IRBuilder.h"

namespace stillpoint {

/// Lists \p Runs of \p Variable for the table, and zeroes it at \p B.
void rootReferences(llvm::IRBuilder<> &B, llvm::AllocaInst &Variable,
                    llvm::ArrayRef<ReferenceRun> Runs);

/// Calls llvm.gcroot. A chain's slot has metadata, which puts it first.
void declareGCRoot(llvm::IRBuilder<> &B, llvm::AllocaInst &Slot, bool IsChain);

/// True if a frame of \p F may have words that pin.
bool hasAmbiguousObjects(const llvm::Function &F);

} // namespace stillpoint

#endif
