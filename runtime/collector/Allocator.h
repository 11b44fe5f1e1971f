// Finds the memory for new objects. It never collects: each function fails if
// there is none, and Collector decides what happens then.
#ifndef STILLPOINT_RUNTIME_COLLECTOR_ALLOCATOR_H
#define STILLPOINT_RUNTIME_COLLECTOR_ALLOCATOR_H

#include "heap/Nursery.h"

namespace stillpoint::gc {

/// Unless a member says otherwise, its caller is a running thread.
class Allocator {
public:
  Allocator(Nursery &TheNursery, OldSpace &Old)
      : TheNursery(TheNursery), Old(Old) {}

  /// Lets \p Self, the caller, bump its cursor by at least \p Bytes and at most
  /// \p Grant, which it has paid for.
  bool extendBuffer(Thread &Self, size_t Bytes, size_t Grant, Heap::Taker Who);
  /// The same, for all of a later hole in the block that it has. That needs no
  /// payment if the whole block has been paid for.
  static bool moveToNextHole(Thread &Self, size_t Bytes);
  /// Ends the allocation buffer of a thread that is the caller or is stopped.
  static void closeBuffer(Thread &Owner);

  /// Room for a small object that never moves, or null.
  Word *allocateFixed(size_t Words, Heap::Taker Who);

  /// Makes an object of the blocks from \p Head on, which the caller has taken
  /// with no kind. \p Stamp writes the header once they are zero. A safepoint.
  Object makeLarge(Thread &Self, BlockIndex Head, size_t Words,
                   FunctionRef<void(Object)> Stamp);

  /// Counts what the program has allocated anywhere but in the nursery.
  void countBesideNursery(size_t Bytes) {
    BytesBesideNursery.fetch_add(Bytes, std::memory_order_relaxed);
  }

  /// Begins a collection, with the world stopped, by making the new fixed
  /// objects known to the heap. Returns that count, and restarts it.
  size_t flush();

private:
  bool takeBuffer(Thread &Self, size_t Bytes, size_t Grant, Heap::Taker Who);

  Nursery &TheNursery;
  OldSpace &Old;
  std::atomic<size_t> BytesBesideNursery = 0;

  LeafMutex FixedLock;
  HoleAllocator FixedSpace{Old, BlockKind::Fixed};
};

} // namespace stillpoint::gc

#endif
