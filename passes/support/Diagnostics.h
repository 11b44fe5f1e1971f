// Refusals. Each says what is wrong, and then the way out.
#ifndef STILLPOINT_PASSES_SUPPORT_DIAGNOSTICS_H
#define STILLPOINT_PASSES_SUPPORT_DIAGNOSTICS_H

#include "llvm/IR/Function.h"

#include <string>

namespace stillpoint {

void refuse(llvm::Module &M, const llvm::Twine &Message);
void refuse(llvm::Function &F, const llvm::Twine &Message);
void refuse(llvm::Instruction &I, const llvm::Twine &Message);
void refuseAtFirstUse(llvm::GlobalVariable &Global, const llvm::Twine &Message);

/// True after any refusal. The remaining passes then leave the module alone.
bool wasRefused(const llvm::Module &M);

/// \p V for a message: by its name in the source if known, or else in the IR.
std::string describe(llvm::Value &V);
/// The same, to follow a noun such as "the reference".
std::string describeValue(llvm::Value &V);

} // namespace stillpoint

#endif
