// The parts of the preparing passes that have files of their own.
#ifndef STILLPOINT_PASSES_PREPARE_STEPS_H
#define STILLPOINT_PASSES_PREPARE_STEPS_H

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace stillpoint {

class Origins;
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

/// Handles atomic arithmetic on references, and atomic pairs that hold some.
void recoverAtomics(llvm::Function &F);

/// Makes the words that \p Access moves through \p Variable pin, whatever LLVM
/// makes of the code around it.
void keepWordsPinned(llvm::AllocaInst &Variable, llvm::Instruction &Access);

/// Looks after the references that qsort, new threads and throws are given.
void protectLibraryCalls(llvm::Module &M);
/// The call that throws what \p Allocate gives, if there is plainly just one.
llvm::CallBase *throwOf(llvm::CallBase &Allocate);

/// Refuses addresses that are kept or used where no collection can see them.
/// \p Sources is null if the module makes no object that never moves.
void checkAddresses(llvm::Function &F, const QuietFunctions &Quiet,
                    Origins *Sources);
/// Refuses \p Call if what it does would hide references.
void checkLibraryCall(llvm::CallBase &Call);
/// Refuses references that are stored where no collection would look.
void checkStores(llvm::Module &M);
/// True if \p M may make roots of any memory, as it runs.
bool registersRoots(const llvm::Module &M);

/// Makes offsets from a reference of its round trips through an integer.
void foldRoundTrips(llvm::Function &F);

} // namespace stillpoint

#endif
