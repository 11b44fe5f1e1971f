// The parts of RecoverReferencesPass that have files of their own.
#ifndef STILLPOINT_PASSES_CLANG_RECOVER_H
#define STILLPOINT_PASSES_CLANG_RECOVER_H

#include "llvm/IR/Module.h"

namespace stillpoint {

/// Retypes the small structs that Clang passes and returns as integers.
void recoverSignatures(llvm::Module &M);

/// Handles atomic arithmetic on references, and atomic pairs that hold some.
void recoverAtomics(llvm::Function &F);

} // namespace stillpoint

#endif
