// Whether a new object could be a set of variables instead.
#ifndef STILLPOINT_PASSES_ANALYSIS_FIELDACCESSES_H
#define STILLPOINT_PASSES_ANALYSIS_FIELDACCESSES_H

#include "support/Allocation.h"

#include <map>

namespace stillpoint {

struct FieldAccesses {
  explicit FieldAccesses(const Allocation &Object);

  /// The loads and stores at each offset.
  std::map<int64_t, llvm::SmallVector<llvm::Instruction *>> Fields;
  /// The object, and the offsets, casts and markers of it, each before its
  /// uses.
  llvm::SmallVector<llvm::Instruction *> Addresses;

  /// Why it must be in the heap, or empty. The lists are then incomplete.
  llvm::StringRef Obstacle;
  /// The use that the obstacle speaks of, if it does.
  llvm::Instruction *Culprit = nullptr;

private:
  llvm::StringRef findObstacle(const Allocation &Object);
};

} // namespace stillpoint

#endif
