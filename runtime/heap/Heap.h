// The heap's memory: one reserved range, cut into blocks, with side tables.
#ifndef STILLPOINT_RUNTIME_HEAP_HEAP_H
#define STILLPOINT_RUNTIME_HEAP_HEAP_H

#include "base/sync/FunctionRef.h"
#include "heap/Bitmap.h"
#include "heap/Encoding.h"

#include <array>
#include <atomic>
#include <mutex>
#include <optional>

namespace stillpoint::heap {

inline constexpr size_t KiB = 1024;
inline constexpr size_t MiB = 1024 * KiB;

inline constexpr size_t BlockBytes = 32 * KiB;
inline constexpr size_t BlockWords = BlockBytes / WordBytes;
/// A larger object has a run of blocks to itself, and never moves.
inline constexpr size_t MaxSmallWords = BlockWords / 2;

constexpr size_t blocksFor(size_t Words) {
  return (Words + BlockWords - 1) / BlockWords;
}

/// The order lets the copier tell with one comparison what concerns it.
enum class BlockKind : uint8_t {
  Free, ///< Also any address outside the heap.
  Old,
  Fixed, ///< Old, and never evacuated.
  Large,
  Candidate, ///< Old, and to be evacuated: slots that refer to it are recorded.
  YoungLarge,
  Young,
  Evacuating, ///< A candidate, during the pause that empties it.
};

inline bool isYoung(BlockKind Kind) {
  return Kind == BlockKind::Young || Kind == BlockKind::YoungLarge;
}
inline bool isOld(BlockKind Kind) {
  return Kind != BlockKind::Free && !isYoung(Kind);
}
inline bool isLarge(BlockKind Kind) {
  return Kind == BlockKind::Large || Kind == BlockKind::YoungLarge;
}
inline bool isMoving(BlockKind Kind) { return Kind >= BlockKind::Young; }

/// Belongs to whoever took the block, and to the collector in a pause.
struct Block {
  enum class Parse : uint8_t { Stale, Busy, Done };

  /// Of the large object that begins here; or of objects, live or dead, in any
  /// other block. A young block's objects are all at its beginning.
  size_t Words;
  /// The block where this one's large object begins.
  uint32_t Head;
  /// Makes identity hashes differ each time that the addresses are used.
  uint32_t Salt;
  /// A candidate's evacuation group.
  uint32_t Group;
  /// No hole that is worth filling lies below this word.
  uint16_t NextHole;
  /// Whether the Starts bitmap is right. Workers race for it, and the winner
  /// releases the bits with Done.
  std::atomic<Parse> Starts;
  /// A large object's mark, in the first block. Workers race for it.
  std::atomic<bool> Reached;
  /// In a list of blocks with holes.
  bool Listed;
  /// Has held nothing since the system zeroed it.
  bool Untouched;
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
  BlockKind at(const void *Address) const {
    return ofReferent(addressOf(Address) + 1);
  }

  /// One past the base: see owningWord.
  Word FirstAddress = 0;
  size_t Bytes = 0;
  BlockKind *Kinds = nullptr;
};

class Heap {
public:
  /// Reserves the address space for \p LimitBytes of blocks.
  void initialize(size_t LimitBytes);

  const KindMap &kinds() const { return Map; }
  BlockKind kind(size_t Index) const { return loadRelaxed(&Map.Kinds[Index]); }
  void setKind(size_t Index, BlockKind Kind, size_t Count = 1) const;

  size_t indexOf(const void *Address) const {
    return (addressOf(Address) - addressOf(Base)) / BlockBytes;
  }
  Word *start(size_t Index) const { return Base + (Index * BlockWords); }
  Block &block(size_t Index) const { return Blocks[Index]; }
  Block &blockOf(const void *Address) const { return Blocks[indexOf(Address)]; }
  void fill(const Bitmap &Bits, size_t Index, bool Value,
            size_t Count = 1) const {
    Bits.fill(bitOf(start(Index)), bitOf(start(Index + Count)), Value);
  }

  /// The program must leave the last few blocks for copying into.
  enum class Taker : uint8_t { Program, Collector };

  /// Takes a run of blocks, unless the limit or the system forbids. Any thread
  /// may take and release.
  std::optional<size_t> take(size_t Count, BlockKind Kind, Taker Who);
  void release(size_t Index, size_t Count = 1);

  /// Lets the program have the reserve, to report that it has run out, or takes
  /// that back. The collector always leaves some of it.
  void lendReserve(bool Lend);

  /// Gives one run of free blocks back to the system, if more than \p KeepBytes
  /// are resident. Returns whether it did.
  bool discardSome(size_t KeepBytes);

  /// Whether the next \p Bytes beyond the frontier have yet to be warmed.
  bool needsWarming(size_t Bytes) const;
  /// Takes the page faults of the next huge page there, ahead of whoever will
  /// use it. \p Slowly runs that part, which needs no running thread.
  void warmSome(FunctionRef<void(FunctionRef<void()>)> Slowly);

  /// No block from this one on has been used.
  size_t frontier() const { return loadRelaxed(&Frontier); }
  size_t usedBytes() const { return loadRelaxed(&Used) * BlockBytes; }
  size_t residentBytes() const { return loadRelaxed(&Resident) * BlockBytes; }
  size_t peakBytes() const { return loadRelaxed(&PeakResident) * BlockBytes; }
  size_t limitBytes() const { return Limit * BlockBytes; }
  size_t programLimitBytes() const { return (Limit - reserve()) * BlockBytes; }

  /// Changes only while the world is stopped.
  Encoding Values;

  // One bit a word, and all clear in a free block. Running threads set bits of
  // the first two, atomically; only the collector writes the others.

  /// A store here needs no barrier: the word is young, or is in a log.
  Bitmap Logged;
  /// The word was logged with no promise that it holds a reference.
  Bitmap Untyped;
  /// The word is in a small old object, which may have died since the sweep.
  Bitmap Occupied;
  /// The word is in a small object that the present major cycle keeps.
  Bitmap Marks;
  /// The word is a header. See Block::Starts.
  Bitmap Starts;
  /// The verifier has seen the object whose header this is.
  Bitmap Audited;

private:
  std::array<Bitmap *, 6> wordBitmaps() {
    return {&Logged, &Untyped, &Occupied, &Marks, &Starts, &Audited};
  }
  size_t reserve() const { return std::min<size_t>(Limit / 8, 1024); }
  bool layOut(size_t BlockCount);
  bool commitThrough(size_t End);
  std::optional<size_t> findRun(size_t Count);

  Word *Base = nullptr;
  KindMap Map;
  Block *Blocks = nullptr;

  /// Guards the rest, which counts blocks. No safepoint lies under it.
  std::mutex *Lock = nullptr;
  Bitmap Taken;
  /// Has been taken or warmed since it was last discarded.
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
  std::atomic<bool> ReserveIsLent = false;
};

/// It has no destructor: threads may still use it while the process exits.
inline constinit Heap TheHeap;

inline Heap &theHeap() { return TheHeap; }

} // namespace stillpoint::heap

#endif
