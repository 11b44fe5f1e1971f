// The parts of RecoverReferencesPass that have files of their own.
#ifndef STILLPOINT_PASSES_CLANG_RECOVER_H
#define STILLPOINT_PASSES_CLANG_RECOVER_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace stillpoint {

/// Gives back their raw pointers to the declarations of libc's functions.
void restoreBuiltinDeclarations(llvm::Module &M);
/// Casts where \p Call and its callee disagree only on which pointers are
/// references. The result of an invoke must have been isolated.
void castToCalleeType(llvm::CallBase &Call);

/// Retypes the small structs that Clang passes and returns as integers.
void recoverSignatures(llvm::Module &M);

/// Handles atomic arithmetic on references, and atomic pairs that hold some.
void recoverAtomics(llvm::Function &F);

} // namespace stillpoint

#endif
