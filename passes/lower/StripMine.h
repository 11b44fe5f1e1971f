// Keeps polls out of the bodies of counted loops.
#ifndef STILLPOINT_PASSES_LOWER_STRIPMINE_H
#define STILLPOINT_PASSES_LOWER_STRIPMINE_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace stillpoint {

/// A loop that is to run in strips, inside a new loop that polls between them.
struct StripPlan {
  llvm::BasicBlock *Preheader;
  llvm::BasicBlock *Header;
  llvm::BasicBlock *Latch;
  /// How often the latch branches back, computed in the preheader.
  llvm::Value *BackEdges;
};

/// Leaves \p L's analyses valid. Empty unless its latch counts the trips.
std::optional<StripPlan> planStrips(llvm::Loop &L, llvm::DominatorTree &DT,
                                    llvm::LoopInfo &Loops,
                                    llvm::ScalarEvolution &Evolution);

/// Returns the place between two strips.
llvm::Instruction *stripMine(const StripPlan &Plan, uint64_t TripsPerStrip);

} // namespace stillpoint

#endif
