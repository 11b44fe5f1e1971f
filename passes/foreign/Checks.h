// The parts of CheckForeignPass that have files of their own.
#ifndef STILLPOINT_PASSES_FOREIGN_CHECKS_H
#define STILLPOINT_PASSES_FOREIGN_CHECKS_H

#include "analysis/QuietFunctions.h"
#include "foreign/Origins.h"

namespace stillpoint {

/// Refuses addresses that are kept or used where no collection can see them.
void checkAddresses(llvm::Function &F, const QuietFunctions &Quiet,
                    Origins *Sources);
/// Refuses references that are stored where Boehm's collector would not look.
void checkStores(llvm::Module &M);

} // namespace stillpoint

#endif
