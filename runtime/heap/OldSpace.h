// Old objects: filling the holes between them, and sweeping from their marks.
#ifndef STILLPOINT_RUNTIME_HEAP_OLDSPACE_H
#define STILLPOINT_RUNTIME_HEAP_OLDSPACE_H

#include "heap/Heap.h"

#include <utility>
#include <vector>

namespace stillpoint::gc {

/// Free words to bump through.
struct Hole {
  size_t words() const { return End - Cursor; }

  Word *Cursor = nullptr;
  Word *End = nullptr;
};

/// Finding a hole costs about as much as copying this many words into it.
inline constexpr size_t LeastHoleWords = 16;

/// The first hole with \p Words, and no fewer than that, between \p From and
/// the end of its block.
Hole findHole(BlockIndex Index, const Word *From, size_t Words);
/// Whether enough of a block lies in such holes to be worth a visit.
bool hasUsefulHoles(BlockIndex Index);

/// Removes from the side tables the objects that no longer occupy an old block.
void forgetDeadObjects(BlockIndex Index);

/// Unless a member says otherwise, the world is stopped and no HoleAllocator
/// is open.
class OldSpace {
public:
  /// In objects that the last sweep kept or that came after it.
  size_t bytes() const { return loadRelaxed(&Bytes); }
  /// Roughly what promotion could put into holes.
  size_t holeBytes() const { return HoleWords * WordBytes; }

  /// Makes whole objects in one block old. With \p MayBeMarked they survive the
  /// coming sweep, and the caller answers for marking what they refer to.
  void occupy(Word *Begin, Word *End, bool MayBeMarked = true);
  /// Makes a large object old. Any running thread may.
  void adoptLarge(BlockIndex Head);
  /// Forgets every object in a block.
  void vacate(BlockIndex Index);
  /// Frees an empty block, or offers the holes of another.
  void recycle(BlockIndex Index);

  /// Objects that become old from now on survive the coming sweep.
  void beginMarking();
  /// Whether the sweep has yet to come to \p Obj's block.
  bool isUnswept(Object Obj) const { return theHeap().indexOf(Obj) >= Unswept; }
  /// The movable blocks that have holes.
  std::span<const BlockIndex> offeredBlocks() const { return OfferedMovable; }
  /// Withdraws the holes of blocks that are no longer Old.
  void withdrawCandidates();

  void beginSweep(bool PoisonTheDead);
  /// Sweeps a few blocks. Returns whether any are left.
  bool sweepSome();

  /// Lists a block, if enough of it is free, for a HoleAllocator to take.
  void offer(BlockIndex Index);
  /// A block with holes, now the caller's. Any thread may call this.
  std::optional<BlockIndex> takeOffered(BlockKind Kind);

  void check() const;

private:
  std::vector<BlockIndex> &offered(BlockKind Kind) {
    return Kind == BlockKind::Fixed ? OfferedFixed : OfferedMovable;
  }
  void sweepSmall(BlockIndex Index);
  BlockIndex sweepLarge(BlockIndex Index);

  /// Running threads add to it, atomically.
  size_t Bytes = 0;
  /// The sweep will come to the blocks from this one on.
  BlockIndex Unswept = BlockIndex::AfterAll;
  bool Poison = false;

  /// Guards the rest.
  LeafMutex Lock;
  std::vector<BlockIndex> OfferedMovable;
  std::vector<BlockIndex> OfferedFixed;
  size_t HoleWords = 0;
};

/// One thread's allocator of small old objects. They stay unknown to the rest
/// of the heap until close().
class HoleAllocator {
public:
  HoleAllocator(OldSpace &Space, BlockKind Kind) : Space(Space), Kind(Kind) {}

  /// Null when memory has run out.
  Word *allocate(size_t Words, Heap::Taker Who) {
    if (Words > Small.Free.words()) [[unlikely]]
      return allocateElsewhere(Words, Who);
    return std::exchange(Small.Free.Cursor, Small.Free.Cursor + Words);
  }
  /// Takes back the last allocation.
  void undo(Word *Taken, size_t Words) {
    (Small.Free.Cursor == Taken + Words ? Small : Medium).Free.Cursor = Taken;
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

  Word *allocateElsewhere(size_t Words, Heap::Taker Who);
  bool advance(Stream &S, size_t Words, Heap::Taker Who);
  void endHole(Stream &S);

  OldSpace &Space;
  BlockKind Kind;
  Stream Small;
  /// For objects that would make Small abandon much of a hole.
  Stream Medium;
  OwnVector<Hole> Filled;
};

/// Overwrites dead objects with a word that is no address, header or small
/// number.
inline constexpr Word PoisonWord = 0xdcdcdcdcdcdcdcdc;
inline void poison(Word *Begin, Word *End) {
  std::fill(Begin, End, PoisonWord);
}
void poisonLarge(BlockIndex Head);
/// Poisons the words of a block that are not occupied.
void poisonHoles(BlockIndex Index);

} // namespace stillpoint::gc

#endif
