// The parts of MarkUntypedPass that are used again as inlining shows more.
#ifndef STILLPOINT_PASSES_PREPARE_UNTYPED_H
#define STILLPOINT_PASSES_PREPARE_UNTYPED_H

#include "llvm/IR/Instructions.h"

namespace stillpoint {

/// Makes \p Address, an operand that may be a reference, a raw pointer.
void makeRaw(llvm::Use &Address);

/// If \p Variable holds references and numbers in turn, has it hold words
/// instead, so that LLVM can keep it in registers.
bool storeReferencesAsWords(llvm::AllocaInst &Variable);

} // namespace stillpoint

#endif
