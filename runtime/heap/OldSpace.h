// Old objects: filling the holes between them, and sweeping from their marks.
#ifndef STILLPOINT_RUNTIME_HEAP_OLDSPACE_H
#define STILLPOINT_RUNTIME_HEAP_OLDSPACE_H

#include "heap/Heap.h"

#include <utility>
#include <vector>

namespace stillpoint::heap {

/// Free words to bump through.
struct Hole {
  size_t words() const { return End - Cursor; }

  Word *Cursor = nullptr;
  Word *End = nullptr;
};

/// Unless a member says otherwise, the world is stopped and no HoleAllocator
/// is open.
class OldSpace {
public:
  /// In objects that the last sweep kept or that came after it.
  size_t bytes() const { return loadRelaxed(&Bytes); }
  /// Roughly what promotion could put into holes.
  size_t holeBytes() const { return HoleWords * WordBytes; }

  /// Makes whole objects in one block old.
  void occupy(Word *Begin, Word *End);
  /// Makes a large object old. Any running thread may.
  void adoptLarge(size_t Head);
  /// Forgets every object in a block.
  void vacate(size_t Index);
  /// Frees an empty block, or offers the holes of another.
  void recycle(size_t Index);

  /// Objects that become old from now on survive the coming sweep.
  void beginMarking() { Unswept = 0; }
  /// Whether the sweep has yet to come to \p Object's block.
  bool isUnswept(const Word *Object) const {
    return theHeap().indexOf(Object) >= Unswept;
  }
  /// The movable blocks that have holes.
  std::span<const uint32_t> offeredBlocks() const { return OfferedMovable; }
  /// Withdraws the holes of blocks that are no longer Old.
  void withdrawCandidates();

  void beginSweep(bool PoisonTheDead);
  /// Sweeps a few blocks. Returns whether any are left.
  bool sweepSome();

  /// Lists a block, if enough of it is free, for a HoleAllocator to take.
  void offer(size_t Index);
  /// A block with holes, now the caller's. Any thread may call this.
  std::optional<size_t> takeOffered(BlockKind Kind);

private:
  std::vector<uint32_t> &offered(BlockKind Kind) {
    return Kind == BlockKind::Fixed ? OfferedFixed : OfferedMovable;
  }
  void sweepSmall(size_t Index);
  size_t sweepLarge(size_t Index);

  /// Running threads add to it, atomically.
  size_t Bytes = 0;
  /// The sweep will come to the blocks from this one on.
  size_t Unswept = SIZE_MAX;
  bool Poison = false;

  /// Guards the rest.
  std::mutex Lock;
  std::vector<uint32_t> OfferedMovable;
  std::vector<uint32_t> OfferedFixed;
  size_t HoleWords = 0;
};

/// One thread's allocator of small old objects. They stay unknown to the rest
/// of the heap until close().
class HoleAllocator {
public:
  HoleAllocator(OldSpace &Space, BlockKind Kind, Heap::Taker Who)
      : Space(Space), Kind(Kind), Who(Who) {}

  /// Null when memory has run out.
  Word *allocate(size_t Words) {
    if (Words > Small.Free.words()) [[unlikely]]
      return allocateElsewhere(Words);
    return std::exchange(Small.Free.Cursor, Small.Free.Cursor + Words);
  }
  /// Takes back the last allocation.
  void undo(Word *Object, size_t Words) {
    (Small.Free.Cursor == Object + Words ? Small : Medium).Free.Cursor = Object;
  }

  /// For a loop that bumps in its own registers, and writes the cursor back.
  Hole &hole() { return Small.Free; }

  /// With the world stopped, and one thread at a time. Returns the words that
  /// were allocated.
  size_t close();

private:
  struct Stream {
    Hole Free;
    /// Where the hole began. Null if the stream has no block.
    Word *Begin = nullptr;
  };

  Word *allocateElsewhere(size_t Words);
  bool advance(Stream &S, size_t Words);
  void endHole(Stream &S);

  OldSpace &Space;
  BlockKind Kind;
  Heap::Taker Who;
  Stream Small;
  /// For objects that would make Small abandon much of a hole.
  Stream Medium;
  std::vector<Hole> Filled;
};

/// Overwrites dead objects with a word that is no address, header or small
/// number.
inline constexpr Word PoisonWord = 0xdcdcdcdcdcdcdcdc;
inline void poison(Word *Begin, Word *End) {
  std::fill(Begin, End, PoisonWord);
}
/// Poisons the words of a block that are not occupied.
void poisonHoles(size_t Index);

} // namespace stillpoint::heap

#endif
