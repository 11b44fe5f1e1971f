// The parts of CheckPass that have files of their own.
#ifndef STILLPOINT_PASSES_CHECK_CHECKS_H
#define STILLPOINT_PASSES_CHECK_CHECKS_H

#include "llvm/IR/InstrTypes.h"

namespace stillpoint {

/// Refuses \p Call if what it does would hide references.
void checkLibraryCall(llvm::CallBase &Call);

} // namespace stillpoint

#endif
