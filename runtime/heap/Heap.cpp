#include "heap/Heap.h"

#include "base/CardTable.h"
#include "base/os/System.h"

#include <utility>

namespace stillpoint::gc {

namespace {

constexpr size_t BitmapBytesPerBlock = BlockWords / 8;
constexpr size_t HugePageBlocks = 2 * MiB / BlockBytes;
/// The first huge page's worth has small pages, and only its last few blocks
/// are used. A program that allocates next to nothing then zeroes no huge page.
constexpr size_t FirstUsable = HugePageBlocks - 4;
/// Blocks are committed this many at a time, so that each side table grows by
/// whole pages of any size up to 64 KiB.
constexpr size_t CommitBlocks = 512;

constexpr BlockIndex blockNumbered(size_t Number) {
  return BlockIndex::First + Number;
}

constexpr size_t roundUp(size_t Value, size_t Multiple) {
  return (Value + Multiple - 1) / Multiple * Multiple;
}

/// Discards the whole pages within a range.
void discardWithin(void *Begin, void *End) {
  Word First = roundUp(addressOf(Begin), os::pageSize());
  Word Last = addressOf(End) / os::pageSize() * os::pageSize();
  if (First < Last)
    os::discard(wordAt(First), Last - First);
}

/// Changes nothing, even if another thread is writing there.
[[gnu::no_sanitize("thread")]] void touchPages(void *Begin, void *End) {
  for (Word At = addressOf(Begin); At < addressOf(End); At += os::pageSize())
    __sync_val_compare_and_swap(wordAt(At), 0, 0);
}

} // namespace

void Heap::initialize(size_t LimitBytes) {
  Lock = new LeafMutex;
  Limit = LimitBytes / BlockBytes;
  // Large objects need runs, so there are more addresses than blocks to use. A
  // limit on address space leaves fewer.
  size_t BlockCount = roundUp(2 * Limit, CommitBlocks);
  while (!layOut(BlockCount)) {
    if (BlockCount == CommitBlocks)
      fatal("cannot reserve address space for the heap");
    BlockCount = roundUp(BlockCount / 2, CommitBlocks);
  }
  Limit = std::min(Limit, Capacity);
  still_heap = {addressOf(Base), Map.Bytes, Logged.cell(bitOf(Base)),
                Exposed.cell(bitOf(Base)), CardTable::get().filter()};
}

bool Heap::layOut(size_t BlockCount) {
  const size_t HeapBytes = BlockCount * BlockBytes;
  const size_t BitmapBytes = BlockCount * BitmapBytesPerBlock;
  const size_t SparseBytes = HeapBytes + (wordBitmaps().size() * BitmapBytes);
  const size_t TableBytes = BitmapBytes + (BlockCount * (sizeof(Block) + 2));
  auto *Next = static_cast<char *>(
      os::reserve(SparseBytes + TableBytes, HugePageBlocks * BlockBytes));
  if (!Next)
    return false;
  if (!os::commit(Next + SparseBytes, TableBytes)) {
    os::release(Next, SparseBytes + TableBytes);
    return false;
  }
  auto Carve = [&](size_t Bytes) -> void * {
    return std::exchange(Next, Next + Bytes);
  };
  Capacity = BlockCount;
  Base = static_cast<Word *>(Carve(HeapBytes));
  for (Bitmap *Bits : wordBitmaps())
    *Bits = Bitmap(Carve(BitmapBytes), bitOf(Base));
  Exposed = Bitmap(Carve(BitmapBytes), bitOf(Base));
  Blocks = static_cast<Block *>(Carve(BlockCount * sizeof(Block)));
  Map = {addressOf(Base) + 1, HeapBytes,
         static_cast<BlockKind *>(Carve(BlockCount))};
  Taken = Bitmap(Carve(BlockCount / 8), 0);
  Dirty = Bitmap(Carve(BlockCount / 8), 0);
  LowestFree = Frontier = FirstUsable;
  Taken.set(0, LowestFree);
  os::adviseHugePages(start(blockNumbered(HugePageBlocks)),
                      (Capacity - HugePageBlocks) * BlockBytes);
  return true;
}

bool Heap::commitThrough(size_t End) {
  STILL_ASSERT(Lock->isHeld(), "the heap's lock must be held");
  if (End <= Committed)
    return true;
  const size_t Count = roundUp(End, CommitBlocks) - Committed;
  if (!os::commit(start(blockNumbered(Committed)), Count * BlockBytes))
    return false;
  for (Bitmap *Bits : wordBitmaps())
    if (!os::commit(Bits->cell(bitOf(start(blockNumbered(Committed)))),
                    Count * BitmapBytesPerBlock))
      return false;
  Committed += Count;
  return true;
}

void Heap::setKind(BlockRun Run, BlockKind Kind) const {
  for (BlockIndex Index : Run)
    setKind(Index, Kind);
}

size_t Heap::limitFor(Taker Who) const {
  const size_t Reserve = std::min<size_t>(Limit / 8, 1024);
  switch (Who) {
  case Taker::Program:
    return Limit - Reserve;
  case Taker::Collector:
    return Limit - (Reserve / 4);
  case Taker::Handler:
    break;
  }
  return Limit;
}

// The lowest run that fits, which keeps the top of the heap free to give back.
std::optional<size_t> Heap::findRun(size_t Count) {
  STILL_ASSERT(Lock->isHeld(), "the heap's lock must be held");
  LowestFree = Taken.find(false, LowestFree, Capacity);
  for (size_t First = LowestFree; Count < Capacity - First;) {
    size_t End = Taken.find(true, First, First + Count);
    if (End == First + Count)
      return First;
    First = Taken.find(false, End, Capacity);
  }
  return std::nullopt;
}

std::optional<BlockIndex> Heap::take(size_t Count, BlockKind Kind, Taker Who) {
  std::unique_lock Guard(*Lock);
  if (Used + Count > limitFor(Who))
    return std::nullopt;
  std::optional<size_t> First = findRun(Count);
  // The copier may read a few words past an object.
  if (!First || !commitThrough(*First + Count + 1))
    return std::nullopt;

  const size_t End = *First + Count;
  size_t Fresh = 0;
  for (size_t I = *First; I < End; ++I) {
    Block &B = Blocks[I];
    B.Words = B.NextHole = B.Filled = 0;
    B.HasUnions = B.IsUnsurveyed = false;
    B.Head = blockNumbered(*First);
    ++B.Salt;
    B.Starts.store(Block::Parse::Stale, std::memory_order_relaxed);
    B.Reached.store(false, std::memory_order_relaxed);
    B.Untouched = !Dirty.test(I);
    Fresh += B.Untouched ? 1 : 0;
  }
  Taken.set(*First, End);
  Dirty.set(*First, End);
  storeRelaxed(&Used, Used + Count);
  storeRelaxed(&Resident, Resident + Fresh);
  storeRelaxed(&Frontier, std::max(Frontier, End));
  Guard.unlock();

  while (residentBytes() > limitBytes() && discardSome(limitBytes())) {
  }
  if (residentBytes() > peakBytes())
    storeRelaxed(&PeakResident, loadRelaxed(&Resident));
  const auto Run = BlockRun::counted(blockNumbered(*First), Count);
  if (isYoung(Kind))
    fill(Logged, Run, true);
  setKind(Run, Kind);
  return Run.Begin;
}

void Heap::forgetQuietWords(BlockIndex Index) const {
  std::atomic<bool> &HasQuietWords = block(Index).HasQuietWords;
  if (!HasQuietWords.load(std::memory_order_relaxed))
    return;
  HasQuietWords.store(false, std::memory_order_relaxed);
  fill(Logged, Index, false);
}

void Heap::release(BlockRun Run) {
  if (isYoung(kind(Run.Begin)))
    fill(Logged, Run, false);
  for (BlockIndex Index : Run)
    forgetQuietWords(Index);
  if (std::atomic<bool> &HasExposures = block(Run.Begin).HasExposures;
      HasExposures.load(std::memory_order_relaxed)) {
    HasExposures.store(false, std::memory_order_relaxed);
    Exposed.clear(bitOf(start(Run.Begin)) + 1, bitOf(start(Run.End)) + 1);
  }
  setKind(Run, BlockKind::Free);
  const size_t First = numberOf(Run.Begin);
  const size_t End = numberOf(Run.End);
  std::scoped_lock Guard(*Lock);
  STILL_ASSERT(Taken.count(First, End) == Run.size(),
               "only a taken block can be released");
  Taken.clear(First, End);
  LowestFree = std::min(LowestFree, First);
  DirtyEnd = std::max(DirtyEnd, End);
  storeRelaxed(&Used, Used - Run.size());
}

bool Heap::needsWarming(size_t Bytes) const {
  const size_t End = numberOf(frontier()) + (Bytes / BlockBytes);
  return loadRelaxed(&Warmed) < End && End + HugePageBlocks < Limit &&
         !UnderThreadSanitizer;
}

void Heap::warmSome(FunctionRef<void(FunctionRef<void()>)> Slowly) {
  std::unique_lock Guard(*Lock);
  const size_t First = std::max(Warmed, roundUp(Frontier, HugePageBlocks));
  const size_t End = First + HugePageBlocks;
  storeRelaxed(&Warmed, End);
  if (End > Capacity || !commitThrough(End))
    return;
  Dirty.set(First, End);
  DirtyEnd = std::max(DirtyEnd, End);
  storeRelaxed(&Resident, Resident + HugePageBlocks);
  Guard.unlock();
  Slowly([&] {
    touchPages(start(blockNumbered(First)), start(blockNumbered(End)));
    for (Bitmap *Bits : {&Logged, &Occupied, &Marks})
      touchPages(Bits->cell(bitOf(start(blockNumbered(First)))),
                 Bits->cell(bitOf(start(blockNumbered(End)))));
  });
}

bool Heap::discardSome(size_t KeepBytes) {
  if (residentBytes() <= KeepBytes)
    return false;
  std::scoped_lock Guard(*Lock);
  // Blocks go in pairs, which are whole pages everywhere.
  auto IsSpare = [&](size_t Pair) {
    return !Taken.test(Pair) && !Taken.test(Pair + 1) &&
           (Dirty.test(Pair) || Dirty.test(Pair + 1));
  };
  size_t End = roundUp(DirtyEnd, 2);
  while (End != 0 && !IsSpare(End - 2))
    End -= 2;
  size_t First = End;
  while (First != 0 && IsSpare(First - 2) &&
         (First == End || First % HugePageBlocks != 0))
    First -= 2;
  DirtyEnd = First;
  if (First == End)
    return false;

  os::discard(start(blockNumbered(First)), (End - First) * BlockBytes);
  for (Bitmap *Bits : {&Logged, &Landmarks, &Occupied, &Marks, &Starts})
    discardWithin(Bits->cell(bitOf(start(blockNumbered(First)))),
                  Bits->cell(bitOf(start(blockNumbered(End)))));
  for (size_t I = First; I < End; ++I)
    storeRelaxed(&Resident, Resident - (Dirty.test(I) ? 1 : 0));
  Dirty.clear(First, End);
  return true;
}

void Heap::check() const {
  STILL_ASSERT_STOPPED();
  require(Used <= Limit, "the heap is within its limit");
  require(Used == Taken.count(FirstUsable, Frontier),
          "the count of used blocks is right");
  require(Resident == Dirty.count(0, Committed),
          "the count of resident blocks is right");
  require(Taken.find(false, 0, LowestFree) == LowestFree,
          "no block is free below the lowest free one");
  for (BlockIndex Index : BlockRun{blockNumbered(FirstUsable), frontier()})
    checkBlock(Index);
}

void Heap::checkBlock(BlockIndex Index) const {
  const BlockKind Kind = kind(Index);
  auto IsAll = [&](const Bitmap &Bits, bool Bit) {
    const size_t End = bitOf(end(Index));
    return Bits.find(!Bit, bitOf(start(Index)), End) == End;
  };
  require(Kind == BlockKind::Free || Taken.test(numberOf(Index)),
          "a block with a kind has been taken");
  require(Kind != BlockKind::Evacuating, "evacuation ends within its pause");
  if (!isOld(Kind))
    require(IsAll(Logged, isYoung(Kind)),
            "all young words, and no free ones, count as logged");
  if (!isOld(Kind) || isLarge(Kind))
    require(IsAll(Occupied, false) && IsAll(Marks, false),
            "only small old objects are in the bitmaps");
  if (!isLarge(Kind) && !block(Index).HasExposures)
    require(Exposed.count(bitOf(start(Index)) + 1, bitOf(end(Index)) + 1) == 0,
            "a block with exposed objects is flagged");
  if (isLarge(Kind))
    require(kind(block(Index).Head) == Kind &&
                Index < runOfLarge(block(Index).Head).End,
            "a large block lies within the object that it names");
}

} // namespace stillpoint::gc
