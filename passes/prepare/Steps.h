// The parts of the preparing passes that have files of their own.
#ifndef STILLPOINT_PASSES_PREPARE_STEPS_H
#define STILLPOINT_PASSES_PREPARE_STEPS_H

#include "llvm/IR/Module.h"

namespace stillpoint {

class QuietFunctions;

/// Turns what <stillpoint/gc.h> leaves in a module into attributes and flags.
void readCMarkers(llvm::Module &M);

/// Makes ordinary calls and variables of statepoints and llvm.gcroot slots.
void undoOtherStrategies(llvm::Function &F);

/// Retypes the small structs that Clang passes and returns as integers.
void recoverSignatures(llvm::Module &M);

/// Splits loads and stores of aggregates that hold references by member.
void splitAggregateAccesses(llvm::Function &F);

/// Hides each block write that may touch references, or spells it out by type.
void protectBlockWrites(llvm::Function &F);
/// Reconsiders a hidden write, whose operands may by now have types.
bool typeHiddenWrite(llvm::CallInst &Hidden);

/// Keeps collections out of each qsort of references.
void protectSorts(llvm::Function &F);

/// Refuses addresses that are kept or used where no collection can see them.
void checkAddresses(llvm::Function &F, const QuietFunctions &Quiet);
/// Refuses references that are stored where no collection would look.
void checkStores(llvm::Function &F);

/// Makes offsets from a reference of its round trips through an integer.
void foldRoundTrips(llvm::Function &F);

} // namespace stillpoint

#endif
