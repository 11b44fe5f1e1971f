// Which managed functions of a module do nothing but make new objects.
#ifndef STILLPOINT_PASSES_ANALYSIS_BUILDERS_H
#define STILLPOINT_PASSES_ANALYSIS_BUILDERS_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/PassManager.h"

namespace stillpoint {

/// An allocation may run the handler for running out of memory, which may read
/// anything or raise. It may trade places only with what neither could notice.
class Builders {
public:
  explicit Builders(llvm::Module &M);

  /// False if all that \p I may do is read, allocate and fill new objects.
  bool isObservable(llvm::Instruction &I) const;

private:
  llvm::SmallPtrSet<const llvm::Function *, 16> Functions;
};

struct BuildersAnalysis : llvm::AnalysisInfoMixin<BuildersAnalysis> {
  using Result = Builders;
  static Result run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    return Builders(M);
  }
  static inline llvm::AnalysisKey Key;
};

} // namespace stillpoint

#endif
