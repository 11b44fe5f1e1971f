// Young objects: blocks that threads bump through, and large objects.
#ifndef STILLPOINT_RUNTIME_HEAP_NURSERY_H
#define STILLPOINT_RUNTIME_HEAP_NURSERY_H

#include "heap/OldSpace.h"

#include <deque>

namespace stillpoint::gc {

class Nursery {
public:
  /// With \p Poison, what a collection leaves is overwritten and rests a while,
  /// so that a stale reference finds no object.
  Nursery(OldSpace &Old, bool Poison) : Old(Old), Poison(Poison) {}

  // Any running thread may call these.

  /// Charges \p Bytes to the budget. Returns false if a pause is due first.
  bool spend(size_t Bytes) {
    return Spent.fetch_add(Bytes, std::memory_order_relaxed) < NextPause;
  }
  /// An empty block, whose Words the caller keeps up to date for each pause.
  std::optional<BlockIndex> takeBlock(Heap::Taker Who);
  void addLarge(BlockIndex Head);

  // The world is stopped for the rest.

  size_t usedBytes() const;
  bool empty() const {
    return takenBlocks() == 0 && Added.empty() && Large.empty();
  }

  /// Keeps a small object where it is, and its block for the old space. The
  /// block is young, or has been vacated.
  void retain(Object Obj, size_t Words);

  /// Empties the nursery after a trace has copied, retained or reached all that
  /// lives. Returns the bytes of large objects that became old.
  size_t finishTrace();

  /// Empties it by making all of it old, in place, dead or alive.
  void promoteAll();

  /// Starts the next round, and frees the blocks that it will not need. A
  /// budget of nothing frees them all, as does a heap that is overdrawn.
  void setBudget(size_t Bytes);
  bool isSpent() const {
    return Spent.load(std::memory_order_relaxed) >= Budget;
  }
  /// Asks for a pause after this share of the budget, or at its end.
  void pauseAfter(size_t Divisor) {
    NextPause = std::min(Budget, Spent.load(std::memory_order_relaxed) +
                                     (Budget / Divisor));
  }

  /// Frees a vacated old block, or its holes if it has retained objects.
  void finishEvacuated(BlockIndex Index);

private:
  /// Frees a block that has held moved objects, after its rest if it needs one.
  void retire(BlockIndex Index);
  size_t takenBlocks() const {
    return std::min(Next.load(std::memory_order_relaxed), Blocks.size());
  }
  void gatherBlocks();
  void promoteBlock(BlockIndex Index);
  size_t settleLarge(bool KeepAll);

  OldSpace &Old;
  const bool Poison;
  size_t Budget = 0;
  size_t NextPause = 0;
  /// Kept from round to round, to stay in the cache. Fixed while threads run.
  std::vector<BlockIndex> Blocks;
  std::deque<BlockIndex> Resting;

  alignas(64) std::atomic<size_t> Spent = 0;
  /// The next of Blocks to hand out.
  std::atomic<size_t> Next = 0;

  /// Guards what threads add during a round.
  LeafMutex Lock;
  std::vector<BlockIndex> Added;
  std::vector<BlockIndex> Large;
};

} // namespace stillpoint::gc

#endif
