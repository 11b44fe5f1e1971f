// Which safepoints a value is live across.
#ifndef STILLPOINT_PASSES_ANALYSIS_LIVENESS_H
#define STILLPOINT_PASSES_ANALYSIS_LIVENESS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/InstrTypes.h"

namespace stillpoint {

bool isSuspension(const llvm::Instruction &I);

/// A safepoint; or a setjmp or suspension, which may return after many.
bool isRootSite(const llvm::Instruction &I);

/// How far to follow one value of \p F, so that all of them take linear time.
size_t livenessBudget(const llvm::Function &F);

struct LiveRange {
  /// Indices into Liveness::sites().
  llvm::SmallVector<unsigned> Sites;
  /// It is live on the unwind edge of one of them.
  bool EntersLandingPad = false;
  /// The search was given up, so any site may be missing.
  bool IsTruncated = false;

  bool crossesAny() const { return IsTruncated || !Sites.empty(); }
};

/// Walks from a value's uses up to its definition. It knows the instructions
/// that the function had when it was made, and no later ones.
class Liveness {
public:
  Liveness(llvm::Function &F,
           llvm::function_ref<bool(const llvm::Instruction &)> IsSite);

  llvm::ArrayRef<llvm::CallBase *> sites() const { return Sites; }

  /// The range of \p V if it were used at \p Uses alone. The search is given up
  /// after \p Budget sites and blocks.
  LiveRange range(llvm::Value *V, llvm::ArrayRef<const llvm::Use *> Uses,
                  size_t Budget = SIZE_MAX) const;
  /// The range over all its uses, and as far as just before \p AlsoAt.
  LiveRange range(llvm::Value *V, size_t Budget,
                  llvm::ArrayRef<unsigned> AlsoAt = {}) const;

private:
  /// A place in a block: the index of the first site at or after it.
  using Point = std::pair<const llvm::BasicBlock *, unsigned>;

  Point pointOf(const llvm::Use &U) const;
  LiveRange search(llvm::Value *V, llvm::SmallVectorImpl<Point> &Pending,
                   size_t Budget) const;
  bool isSite(const llvm::Instruction *I) const;

  llvm::SmallVector<llvm::CallBase *> Sites;
  llvm::DenseMap<const llvm::Instruction *, unsigned> NextSite;
  llvm::DenseMap<const llvm::BasicBlock *, std::pair<unsigned, unsigned>>
      SitesOfBlock;
};

} // namespace stillpoint

#endif
