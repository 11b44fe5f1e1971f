// Which managed functions of a module cannot collect.
#ifndef STILLPOINT_PASSES_ANALYSIS_QUIETFUNCTIONS_H
#define STILLPOINT_PASSES_ANALYSIS_QUIETFUNCTIONS_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/PassManager.h"

namespace stillpoint {

/// A function is quiet if its body, and those of its callees, show no
/// safepoint. Placing polls may end that.
class QuietFunctions {
public:
  explicit QuietFunctions(llvm::Module &M);
  bool mayCollect(const llvm::Instruction &I) const;

private:
  llvm::SmallPtrSet<const llvm::Function *, 16> Quiet;
};

struct QuietFunctionsAnalysis
    : llvm::AnalysisInfoMixin<QuietFunctionsAnalysis> {
  using Result = QuietFunctions;
  static Result run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    return QuietFunctions(M);
  }
  static inline llvm::AnalysisKey Key;
};

} // namespace stillpoint

#endif
