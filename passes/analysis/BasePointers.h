// Finds the reference that a derived pointer moves with.
#ifndef STILLPOINT_PASSES_ANALYSIS_BASEPOINTERS_H
#define STILLPOINT_PASSES_ANALYSIS_BASEPOINTERS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Function.h"

namespace stillpoint {

/// A pointer made by offsetting or masking may be outside its object, or no
/// longer valid in the program's encoding. Any other reference is its own base.
class BasePointers {
public:
  explicit BasePointers(llvm::Function &F);

  bool isDerived(llvm::Value *V) const;
  /// Adds phis and selects where derived pointers of different bases meet.
  llvm::Value *baseOf(llvm::Value *V);

private:
  llvm::Value *representative(llvm::Value *V) const;
  bool refine(llvm::Instruction &Merge);

  /// For each phi or select of derived pointers, a value that has the same
  /// base: itself if its operands' bases differ, or null if not yet known.
  llvm::DenseMap<llvm::Value *, llvm::Value *> SameBase;
  llvm::DenseMap<llvm::Value *, llvm::Instruction *> MergedBase;
};

} // namespace stillpoint

#endif
