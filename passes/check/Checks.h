// The parts of CheckPass that have files of their own.
#ifndef STILLPOINT_PASSES_CHECK_CHECKS_H
#define STILLPOINT_PASSES_CHECK_CHECKS_H

#include "analysis/Origins.h"
#include "analysis/QuietFunctions.h"

#include "llvm/IR/InstrTypes.h"

namespace stillpoint {

/// Refuses addresses that are kept or used where no collection can see them.
void checkAddresses(llvm::Function &F, const QuietFunctions &Quiet,
                    Origins *Sources);
/// Refuses \p Call if what it does would hide references.
void checkLibraryCall(llvm::CallBase &Call);
/// Refuses references that are stored where no collection would look.
void checkStores(llvm::Module &M);

} // namespace stillpoint

#endif
