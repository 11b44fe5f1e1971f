// Input that was written for LLVM's other ways of finding roots.
#ifndef STILLPOINT_PASSES_PREPARE_OTHERSTRATEGIES_H
#define STILLPOINT_PASSES_PREPARE_OTHERSTRATEGIES_H

#include "llvm/IR/Function.h"

namespace stillpoint {

/// Makes ordinary calls and variables of statepoints and llvm.gcroot slots.
void undoOtherStrategies(llvm::Function &F);

} // namespace stillpoint

#endif
