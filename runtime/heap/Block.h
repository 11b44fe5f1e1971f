// The blocks that the heap is cut into, and what is recorded about each.
#ifndef STILLPOINT_RUNTIME_HEAP_BLOCK_H
#define STILLPOINT_RUNTIME_HEAP_BLOCK_H

#include "heap/Words.h"

#include <atomic>

namespace stillpoint::gc {

inline constexpr size_t KiB = 1024;
inline constexpr size_t MiB = 1024 * KiB;

inline constexpr size_t BlockBytes = 32 * KiB;
inline constexpr size_t BlockWords = BlockBytes / WordBytes;
/// A larger object has a run of blocks to itself, and never moves.
inline constexpr size_t MaxSmallWords = BlockWords / 2;

constexpr size_t blocksFor(size_t Words) {
  return (Words + BlockWords - 1) / BlockWords;
}

/// A block's position in the heap.
enum class BlockIndex : uint32_t { First = 0, AfterAll = UINT32_MAX };

constexpr size_t numberOf(BlockIndex Index) {
  return static_cast<size_t>(Index);
}
constexpr BlockIndex operator+(BlockIndex Index, size_t Count) {
  return static_cast<BlockIndex>(numberOf(Index) + Count);
}
constexpr size_t operator-(BlockIndex Higher, BlockIndex Lower) {
  return numberOf(Higher) - numberOf(Lower);
}

using BlockRun = Interval<BlockIndex>;

/// What the kinds of block are made of, so that each question takes one test.
namespace kind {
enum Property : uint8_t {
  Old = 1,
  Young = 2,
  Large = 4,
  Fixed = 8,
  Remembered = 16,
  Moving = 32,
  Mixed = 64,
};
} // namespace kind

enum class BlockKind : uint8_t {
  /// Any address outside the heap has this kind too.
  Free = 0,
  Old = kind::Old,
  /// Its objects are old, and are never evacuated.
  Fixed = kind::Old | kind::Fixed,
  Large = kind::Old | kind::Large,
  /// The present major cycle means to evacuate it.
  Candidate = kind::Old | kind::Remembered,
  /// A candidate, during the pause that empties it.
  Evacuating = kind::Old | kind::Remembered | kind::Moving,
  /// The nursery has borrowed its holes, so only its occupied words are old.
  Mixed = kind::Old | kind::Remembered | kind::Mixed,
  Young = kind::Young | kind::Remembered | kind::Moving,
  YoungLarge = kind::Young | kind::Large | kind::Remembered,
};

constexpr bool has(BlockKind Kind, kind::Property Wanted) {
  return (static_cast<uint8_t>(Kind) & Wanted) != 0;
}
constexpr bool isOld(BlockKind Kind) { return has(Kind, kind::Old); }
constexpr bool isYoung(BlockKind Kind) { return has(Kind, kind::Young); }
constexpr bool isLarge(BlockKind Kind) { return has(Kind, kind::Large); }
/// Whether the copier must learn of every slot that refers into such a block.
constexpr bool isRemembered(BlockKind Kind) {
  return has(Kind, kind::Remembered);
}
/// Whether the copier moves the objects that it finds in such a block.
constexpr bool isMoving(BlockKind Kind) { return has(Kind, kind::Moving); }

/// Belongs to whoever took the block, and to the collector in a pause.
struct Block {
  enum class Parse : uint8_t {
    Stale,
    /// The old objects of a mixed block are listed, and its young ones not.
    OldOnly,
    Busy,
    Done,
  };

  /// The size of the large object that begins here; or of the objects, live or
  /// dead, that are old in any other block.
  size_t Words;
  /// The block where this one's large object begins.
  BlockIndex Head;
  /// Makes identity hashes differ each time that the addresses are used.
  uint32_t Salt;
  /// A candidate's evacuation group.
  uint16_t Group;
  /// No hole that is worth filling lies below this word.
  uint16_t NextHole;
  /// The young objects of a young or mixed block lie below this word.
  uint16_t Filled;
  /// Whether the Starts bitmap is right. Workers race for it, and the winner
  /// releases the bits with Done.
  std::atomic<Parse> Starts;
  /// A large object's mark, in the first block. Workers race for it.
  std::atomic<bool> Reached;
  /// The block is in one of the old space's lists of blocks with holes.
  bool Listed;
  /// The block has held nothing since the system zeroed it.
  bool Untouched;

  // A large object keeps the next two in its first block.

  /// An object here may be exposed. Running threads set it.
  std::atomic<bool> HasExposures;
  /// An object here may have a union, unless the block is unsurveyed. Then it
  /// became old with no trace, and only parsing it tells.
  bool HasUnions;
  bool IsUnsurveyed;
  /// Running threads set these two. See Landmarks.h and Heap::Logged.
  std::atomic<bool> HasLandmarks;
  std::atomic<bool> HasQuietWords;
};

/// What turns an address into a block's kind. Hot loops keep a copy.
struct KindMap {
  /// The kind of the block that a reference to \p Address refers into. May race
  /// with a thread that takes a block, to which nothing can refer yet.
  BlockKind ofReferent(Word Address) const {
    Word Offset = Address - FirstAddress;
    return Offset < Bytes ? loadRelaxed(&Kinds[Offset / BlockBytes])
                          : BlockKind::Free;
  }
  /// Whether a reference to \p Address is into the heap's range at all.
  bool covers(Word Address) const { return Address - FirstAddress < Bytes; }
  BlockKind at(Place Where) const { return ofReferent(Where.Address + 1); }

  /// One past the base: see owningWord.
  Word FirstAddress = 0;
  size_t Bytes = 0;
  BlockKind *Kinds = nullptr;
};

} // namespace stillpoint::gc

#endif
