// Young objects: blocks that threads bump through, and large objects.
//
// A survivor that may not move becomes old where it is, and so does its block,
// whose other words become holes. Copies fill holes. When they do not keep up,
// the nursery borrows such blocks for a round, and threads bump through their
// holes. The Occupied bitmap then tells the old objects from the young, as
// sticky mark bits do (Demers and others, POPL 1990; Blackburn and McKinley,
// "Immix", PLDI 2008).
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
  void refund(size_t Bytes) {
    if (Spent.load(std::memory_order_relaxed) >= Bytes)
      Spent.fetch_sub(Bytes, std::memory_order_relaxed);
  }
  /// These give an empty block, and a mixed one. The caller keeps the block's
  /// Filled up to date for each pause.
  std::optional<BlockIndex> takeBlock(Heap::Taker Who);
  std::optional<BlockIndex> takeMixedBlock(Heap::Taker Who);
  void addLarge(BlockIndex Head);

  // The world is stopped for the rest.

  /// Begins a collection. From now on lookups find the young objects in holes.
  void seal();
  size_t usedBytes() const;
  bool empty() const {
    return takenBlocks() == 0 && Added.empty() && Large.empty() &&
           Mixed.empty();
  }
  bool hasMixedBlocks() const { return !Mixed.empty(); }
  /// Whether any young object is exposed, as of seal().
  bool hasExposures() const { return Exposures != 0; }
  /// Whether so many are that it costs less to move nothing than to find them.
  bool isMostlyExposed() const;
  void forEachExposed(FunctionRef<void(Object)> Visit) const;

  /// Precedes each trace; see Forbidden.h.
  void permitOverreads() const;

  /// Keeps a small object where it is, and its block for the old space. The
  /// block is young or mixed, or has been vacated.
  void retain(Object Obj, size_t Words);

  /// Empties the nursery after a trace has reached all that lives, and has
  /// moved
  /// \p CopiedBytes of it. Returns the bytes of large objects that became old.
  size_t finishTrace(size_t CopiedBytes);

  /// Empties it by making all of it old, in place, dead or alive. While a cycle
  /// is marking, that leaves the objects for the marker to find.
  void promoteAll();

  /// Starts the next round, and frees the blocks that it will not need. A
  /// budget of nothing frees them all, as does a heap that is overdrawn.
  void setBudget(size_t Bytes);
  /// Ends a pause by borrowing blocks with holes, if the old space has more of
  /// those than it can use.
  void borrowHoles();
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
  std::span<const BlockIndex> usedBlocks() const {
    return std::span(Blocks).first(takenBlocks());
  }
  std::span<const BlockIndex> usedMixedBlocks() const {
    return std::span(Mixed).first(
        std::min(NextMixed.load(std::memory_order_relaxed), Mixed.size()));
  }
  void releaseResting(size_t Kept);
  void promoteBlock(BlockIndex Index);
  void giveToOldSpace(BlockIndex Index);
  size_t settleLarge(bool KeepAll);

  OldSpace &Old;
  const bool Poison;
  size_t Budget = 0;
  size_t NextPause = 0;
  /// Kept from round to round, to stay in the cache. Fixed while threads run.
  std::vector<BlockIndex> Blocks;
  /// Borrowed for this round. Fixed while threads run.
  std::vector<BlockIndex> Mixed;
  std::deque<BlockIndex> Resting;
  size_t Exposures = 0;
  bool HasRetained = false;
  /// The holes that retained objects have left, less what copies have filled.
  size_t SurplusHoleBytes = 0;

  alignas(64) std::atomic<size_t> Spent = 0;
  /// The next of Blocks to hand out, and of Mixed.
  std::atomic<size_t> Next = 0;
  std::atomic<size_t> NextMixed = 0;

  /// Guards what threads add during a round.
  LeafMutex Lock;
  std::vector<BlockIndex> Added;
  std::vector<BlockIndex> Large;
};

} // namespace stillpoint::gc

#endif
