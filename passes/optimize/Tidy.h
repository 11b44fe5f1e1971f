// The clean-up after a pass that copies code once LLVM has simplified it.
#ifndef STILLPOINT_PASSES_OPTIMIZE_TIDY_H
#define STILLPOINT_PASSES_OPTIMIZE_TIDY_H

#include "llvm/IR/PassManager.h"

namespace stillpoint {

/// Drops the analyses of \p F, and removes what the copies have made redundant.
void tidy(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace stillpoint

#endif
