// The heap's memory: one reserved range, cut into blocks, with side tables.
#ifndef STILLPOINT_RUNTIME_HEAP_HEAP_H
#define STILLPOINT_RUNTIME_HEAP_HEAP_H

#include "base/sync/FunctionRef.h"
#include "heap/Bitmap.h"
#include "heap/Block.h"
#include "heap/Encoding.h"
#include "heap/Invariants.h"

#include <array>
#include <optional>

namespace stillpoint::gc {

inline constexpr size_t CellsPerBlock = BlockWords / Bitmap::CellBits;

/// So much of its first block lies before a large object's header, which aligns
/// its start for anything.
inline constexpr size_t LargePaddingWords = 2 - HeaderWords;

constexpr size_t blocksForLarge(size_t Words) {
  return blocksFor(LargePaddingWords + Words);
}

class Heap {
public:
  /// Reserves the address space for \p LimitBytes of blocks.
  void initialize(size_t LimitBytes);

  const KindMap &kinds() const { return Map; }
  BlockKind kind(BlockIndex Index) const {
    return loadRelaxed(&Map.Kinds[numberOf(Index)]);
  }
  /// The kind of block that \p Held refers into, should it be a reference.
  BlockKind kindOfMasked(Value Held) const {
    return Map.ofReferent(Values.masked(Held));
  }
  void setKind(BlockIndex Index, BlockKind Kind) const {
    storeRelaxed(&Map.Kinds[numberOf(Index)], Kind);
  }
  void setKind(BlockRun Run, BlockKind Kind) const;

  BlockIndex indexOf(Place Where) const {
    STILL_ASSERT(Map.covers(Where.Address + 1), "only the heap has blocks");
    return BlockIndex::First + ((Where.Address - addressOf(Base)) / BlockBytes);
  }
  Word *start(BlockIndex Index) const {
    return Base + (numberOf(Index) * BlockWords);
  }
  Word *end(BlockIndex Index) const { return start(Index) + BlockWords; }
  Block &block(BlockIndex Index) const { return Blocks[numberOf(Index)]; }
  Block &blockOf(Place Where) const { return block(indexOf(Where)); }
  /// The block at \p Where, or the first of the large object there.
  Block &headOf(Place Where) const { return block(blockOf(Where).Head); }
  BlockRun runOfLarge(BlockIndex Head) const {
    return BlockRun::counted(Head, blocksForLarge(block(Head).Words));
  }

  void fill(const Bitmap &Bits, BlockRun Run, bool Bit) const {
    Bits.fill(bitOf(start(Run.Begin)), bitOf(start(Run.End)), Bit);
  }
  void fill(const Bitmap &Bits, BlockIndex Index, bool Bit) const {
    Bits.fill(bitOf(start(Index)), bitOf(end(Index)), Bit);
  }

  /// Each of these must leave some blocks for the next.
  enum class Taker : uint8_t {
    Program,
    /// It needs room to copy into when the program has run out.
    Collector,
    /// A thread in the out-of-memory handler needs room for an exception.
    Handler,
  };

  /// Takes a run of blocks, unless the limit or the system forbids. Any thread
  /// may take and release.
  std::optional<BlockIndex> take(size_t Count, BlockKind Kind, Taker Who);
  void release(BlockRun Run);
  void release(BlockIndex Index) { release(BlockRun::counted(Index, 1)); }

  /// Whether some of the blocks that only handlers may take are in use.
  bool isOverdrawn() const {
    return loadRelaxed(&Used) > limitFor(Taker::Collector);
  }

  /// Gives one run of free blocks back to the system, if more than \p KeepBytes
  /// are resident. Returns whether it did.
  bool discardSome(size_t KeepBytes);

  /// Whether the next \p Bytes beyond the frontier have yet to be warmed.
  bool needsWarming(size_t Bytes) const;
  /// Takes the page faults of the next huge page there, ahead of whoever will
  /// use it. \p Slowly runs that part, which needs no running thread.
  void warmSome(FunctionRef<void(FunctionRef<void()>)> Slowly);

  /// No block from this one on has been used.
  BlockIndex frontier() const {
    return BlockIndex::First + loadRelaxed(&Frontier);
  }
  size_t usedBytes() const { return loadRelaxed(&Used) * BlockBytes; }
  size_t residentBytes() const { return loadRelaxed(&Resident) * BlockBytes; }
  size_t peakBytes() const { return loadRelaxed(&PeakResident) * BlockBytes; }
  size_t limitBytes() const { return Limit * BlockBytes; }

  /// Makes the barrier hear of the block's words again. The logs must be empty.
  void forgetQuietWords(BlockIndex Index) const;

  void check() const;

  /// Changes only while no collection can run.
  Encoding Values;

  // These two change only in a pause.

  /// A minor collection is under way, so the holes of mixed blocks may be
  /// parsed.
  bool HolesAreSealed = false;
  /// Since the present marking began, young objects may have lain among old.
  bool HasHadMixedBlocks = false;

  // Each of these has one bit a word. Running threads set bits of the first
  // three, atomically; only the collector writes the others.

  /// A store here needs no barrier: the word is young, or is in a log, or is
  /// "quiet": it is in an old object that can hold no address.
  Bitmap Logged;
  /// See Exposure.h. Compiled code may read any part of it.
  Bitmap Exposed;
  /// See Landmarks.h.
  Bitmap Landmarks;
  /// The word is in a small old object, which may have died since the sweep.
  Bitmap Occupied;
  /// The word is in a small object that the present major cycle keeps.
  Bitmap Marks;
  /// The word is the header of an object that lookups may find. See
  /// Block::Starts.
  Bitmap Starts;
  /// The verifier has seen the object whose header this is.
  Bitmap Audited;

private:
  /// Those that are committed along with their blocks.
  std::array<Bitmap *, 6> wordBitmaps() {
    return {&Logged, &Landmarks, &Occupied, &Marks, &Starts, &Audited};
  }
  size_t limitFor(Taker Who) const;
  bool layOut(size_t BlockCount);
  bool commitThrough(size_t End);
  std::optional<size_t> findRun(size_t Count);
  void checkBlock(BlockIndex Index) const;

  Word *Base = nullptr;
  KindMap Map;
  Block *Blocks = nullptr;

  /// Guards the rest, all of which counts blocks.
  LeafMutex *Lock = nullptr;
  Bitmap Taken;
  /// The block has been taken or warmed since it was last discarded.
  Bitmap Dirty;
  size_t Capacity = 0;
  size_t Limit = 0;
  size_t Committed = 0;
  size_t Frontier = 0;
  size_t Warmed = 0;
  size_t LowestFree = 0;
  /// No free block from this one on is dirty.
  size_t DirtyEnd = 0;
  size_t Used = 0;
  size_t Resident = 0;
  size_t PeakResident = 0;
};

/// It has no destructor: threads may still use it while the process exits.
inline constinit Heap TheHeap;

inline Heap &theHeap() { return TheHeap; }

} // namespace stillpoint::gc

#endif
