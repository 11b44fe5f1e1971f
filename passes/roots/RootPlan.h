// Decides which references are roots at each safepoint, and where each is kept.
#ifndef STILLPOINT_PASSES_ROOTS_ROOTPLAN_H
#define STILLPOINT_PASSES_ROOTS_ROOTPLAN_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/Instructions.h"

#include <vector>

namespace stillpoint {

enum class RootHome : uint8_t {
  /// Wherever the register allocator likes. Statepoints relocate it.
  Register,
  /// A stack slot, listed at each site where it is live.
  Slot,
  /// An element of one array that is a root throughout the function. This keeps
  /// crowded functions linear, and needs nothing of the call.
  Array
};

struct Root {
  llvm::Value *Reference;
  RootHome Home;
  /// The sites that it is live across. Incomplete if it is in the array.
  llvm::SmallVector<unsigned> Sites;
  /// For a derived pointer, which is never in memory. The base has a Root too.
  llvm::Value *Base = nullptr;
};

struct RootPlan {
  llvm::SmallVector<llvm::CallBase *> Sites;
  std::vector<Root> Roots;
};

/// What the way of finding roots can express.
struct RootLimits {
  /// Otherwise each is recomputed from its base and an offset.
  bool HasDerivedPointers = true;
  /// Otherwise no root has RootHome::Register.
  bool HasRegisters = true;
  /// If given, false of a site whose roots must all be in the array.
  bool (*CanListRoots)(const llvm::CallBase &) = nullptr;
};

/// Reshapes \p F so that only the plan's roots need to follow their objects.
RootPlan planRoots(llvm::Function &F, const RootLimits &Limits);

/// Stores \p Reference in \p Slot when it is made, and loads it at each use.
void keepInSlot(llvm::Value *Reference, llvm::Value *Slot);

/// Clears each of \p Slots once no load of it can follow.
void clearAfterLastUse(llvm::Function &F, llvm::ArrayRef<llvm::Value *> Slots);

} // namespace stillpoint

#endif
