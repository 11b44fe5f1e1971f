#include "heap/Nursery.h"

#include "heap/CycleStage.h"
#include "heap/Exposure.h"
#include "heap/Forbidden.h"
#include "heap/Lookup.h"

#include <ranges>

namespace stillpoint::gc {

std::optional<BlockIndex> Nursery::takeBlock(Heap::Taker Who) {
  STILL_ASSERT_RUNNING();
  if (size_t Turn = Next.fetch_add(1, std::memory_order_relaxed);
      Turn < Blocks.size())
    return Blocks[Turn];
  std::optional<BlockIndex> Index = theHeap().take(1, BlockKind::Young, Who);
  if (Index) {
    std::scoped_lock Guard(Lock);
    Added.push_back(*Index);
  }
  return Index;
}

std::optional<BlockIndex> Nursery::takeMixedBlock(Heap::Taker Who) {
  STILL_ASSERT_RUNNING();
  if (NextMixed.load(std::memory_order_relaxed) >= Mixed.size() ||
      (Who == Heap::Taker::Program && theHeap().isOverdrawn()))
    return std::nullopt;
  const size_t Turn = NextMixed.fetch_add(1, std::memory_order_relaxed);
  return Turn < Mixed.size() ? std::optional(Mixed[Turn]) : std::nullopt;
}

void Nursery::addLarge(BlockIndex Head) {
  STILL_ASSERT_RUNNING();
  std::scoped_lock Guard(Lock);
  Large.push_back(Head);
}

void Nursery::seal() {
  STILL_ASSERT_STOPPED();
  Heap &H = theHeap();
  // This leaves the round's blocks at the front of Blocks, and Next after them.
  Next.store(takenBlocks() + Added.size(), std::memory_order_relaxed);
  Blocks.insert(Blocks.end(), Added.begin(), Added.end());
  Added.clear();

  H.HolesAreSealed = true;
  for (BlockIndex Index : usedMixedBlocks()) {
    auto Seen = Block::Parse::Done;
    H.block(Index).Starts.compare_exchange_strong(Seen, Block::Parse::OldOnly);
    // Otherwise the lookup of an old object could parse forwarded young ones.
    if (H.Values.startsOnly())
      ensureParsed(Index);
  }

  HasRetained = false;
  Exposures = 0;
  if (!anyExposed())
    return;
  for (std::span List : {usedBlocks(), usedMixedBlocks()})
    for (BlockIndex Index : List)
      Exposures += countExposures(Index);
  for (BlockIndex Head : Large)
    Exposures += mayBeExposed(H.start(Head)) ? 1 : 0;
}

bool Nursery::isMostlyExposed() const {
  // This is about one object in eight.
  constexpr size_t BytesPerExposure = 256;
  return Exposures > usedBytes() / BytesPerExposure && !Poison;
}

size_t Nursery::usedBytes() const {
  STILL_ASSERT(theHeap().HolesAreSealed, "a collection must have begun");
  const Heap &H = theHeap();
  size_t Words = 0;
  for (BlockIndex Index : usedBlocks())
    Words += H.block(Index).Filled;
  for (BlockIndex Index : usedMixedBlocks()) {
    const size_t First = bitOf(H.start(Index));
    const size_t Filled = H.block(Index).Filled;
    Words += Filled - H.Occupied.count(First, First + Filled);
  }
  for (BlockIndex Head : Large)
    Words += H.block(Head).Words;
  return Words * WordBytes;
}

void Nursery::forEachExposed(FunctionRef<void(Object)> Visit) const {
  if (!anyExposed())
    return;
  for (std::span List : {usedBlocks(), usedMixedBlocks()})
    for (BlockIndex Index : List)
      gc::forEachExposed(Index, Visit);
  for (BlockIndex Head : Large)
    if (mayBeExposed(largeObjectAt(Head)))
      Visit(largeObjectAt(Head));
}

void Nursery::promoteBlock(BlockIndex Index) {
  const Heap &H = theHeap();
  H.setKind(Index, BlockKind::Old);
  H.fill(H.Logged, Index, false);
  H.block(Index).Filled = 0;
}

void Nursery::retain(Object Obj, size_t Words) {
  const Heap &H = theHeap();
  const BlockIndex Index = H.indexOf(Obj);
  if (isMoving(H.kind(Index)))
    promoteBlock(Index);
  HasRetained = true;
  Old.occupy(Obj.storage(), Obj.storage() + Words);
  H.Starts.set(bitOf(Obj));
  H.block(Index).HasUnions |= hasUnions(Obj.header());
}

/// Takes an old block from which a trace has removed some objects.
void Nursery::giveToOldSpace(BlockIndex Index) {
  forgetDeadObjects(Index);
  if (Poison)
    poisonHoles(Index);
  Old.recycle(Index);
}

size_t Nursery::settleLarge(bool KeepAll) {
  Heap &H = theHeap();
  size_t Words = 0;
  for (BlockIndex Head : Large) {
    Block &B = H.block(Head);
    const BlockRun Run = H.runOfLarge(Head);
    if (KeepAll || B.Reached.load(std::memory_order_relaxed)) {
      H.setKind(Run, BlockKind::Large);
      H.fill(H.Logged, Run, false);
      Old.adoptLarge(Head);
      if (KeepAll && isMarking())
        B.Reached.store(false, std::memory_order_relaxed);
      Words += B.Words;
      continue;
    }
    if (Poison)
      poisonLarge(Head);
    H.release(Run);
  }
  Large.clear();
  return Words * WordBytes;
}

size_t Nursery::finishTrace(size_t CopiedBytes) {
  STILL_ASSERT_STOPPED();
  Heap &H = theHeap();
  H.HolesAreSealed = false;
  // The last to be offered is the first to be borrowed, so this keeps the
  // order.
  for (BlockIndex Index : Mixed | std::views::reverse) {
    promoteBlock(Index);
    auto Seen = Block::Parse::OldOnly;
    H.block(Index).Starts.compare_exchange_strong(Seen, Block::Parse::Done);
    giveToOldSpace(Index);
  }
  Mixed.clear();
  NextMixed.store(0, std::memory_order_relaxed);

  size_t Kept = 0;
  const size_t Taken = takenBlocks();
  for (size_t I = 0; I < Taken; ++I) {
    const BlockIndex Index = Blocks[I];
    if (H.kind(Index) != BlockKind::Young) {
      SurplusHoleBytes += BlockBytes;
      giveToOldSpace(Index);
      continue;
    }
    Block &B = H.block(Index);
    forgetDeadExposures(Index);
    B.Starts.store(Block::Parse::Stale, std::memory_order_relaxed);
    B.HasUnions = false;
    ++B.Salt;
    const size_t Words = std::exchange(B.Filled, 0);
    if (Poison) {
      poison(H.start(Index), H.start(Index) + Words);
      retire(Index);
    } else {
      Blocks[Kept++] = Index;
    }
  }
  Blocks.erase(Blocks.begin() + static_cast<ptrdiff_t>(Kept),
               Blocks.begin() + static_cast<ptrdiff_t>(Taken));
  Next.store(0, std::memory_order_relaxed);
  SurplusHoleBytes -= std::min(
      SurplusHoleBytes, CopiedBytes + (HasRetained ? 0 : SurplusHoleBytes / 8));
  return settleLarge(/*KeepAll=*/false);
}

void Nursery::promoteAll() {
  STILL_ASSERT_STOPPED();
  STILL_ASSERT(Mixed.empty() && !hasExposures(),
               "only a trace deals with holes and exposed objects");
  Heap &H = theHeap();
  H.HolesAreSealed = false;
  const size_t Taken = takenBlocks();
  for (BlockIndex Index : usedBlocks()) {
    const size_t Words = H.block(Index).Filled;
    promoteBlock(Index);
    Old.occupy(H.start(Index), H.start(Index) + Words,
               /*MayBeMarked=*/!isMarking());
    H.block(Index).IsUnsurveyed = true;
    Old.recycle(Index);
  }
  Blocks.erase(Blocks.begin(), Blocks.begin() + static_cast<ptrdiff_t>(Taken));
  Next.store(0, std::memory_order_relaxed);
  settleLarge(/*KeepAll=*/true);
}

void Nursery::setBudget(size_t Bytes) {
  STILL_ASSERT(empty(), "a round begins with an empty nursery");
  NextPause = Budget = Bytes;
  Spent.store(0, std::memory_order_relaxed);
  Heap &H = theHeap();
  // A block that a handler has borrowed must not pass to the program from here.
  for (; Blocks.size() > (H.isOverdrawn() ? 0 : blocksFor(wordsFor(Bytes)));
       Blocks.pop_back())
    H.release(Blocks.back());
  if (Bytes == 0)
    releaseResting(0);
}

void Nursery::borrowHoles() {
  STILL_ASSERT_STOPPED();
  Heap &H = theHeap();
  // A block is seldom less than half holes.
  SurplusHoleBytes = std::min(SurplusHoleBytes, (2 * Budget) + BlockBytes);
  size_t Wanted = SurplusHoleBytes / BlockBytes;
  // A hole is reused at once, which hides a stale reference to it.
  constexpr size_t BlocksSparedForPoison = 64;
  if (Poison)
    Wanted = Old.offeredBlocks().size() > BlocksSparedForPoison ? 1 : 0;
  // Handlers' exceptions may be pinned, and must then share their blocks.
  if (H.isOverdrawn())
    Wanted = SIZE_MAX;

  while (Mixed.size() < Wanted) {
    const std::optional<BlockIndex> Index = Old.takeOffered(BlockKind::Old);
    if (!Index)
      break;
    // A block of scraps leaves the list until it is next swept.
    if (!hasUsefulHoles(*Index))
      continue;
    const size_t First = bitOf(H.start(*Index));
    for (size_t I = 0; I < CellsPerBlock; ++I)
      H.Logged.cell(First)[I] = ~H.Occupied.cell(First)[I];
    H.setKind(*Index, BlockKind::Mixed);
    H.HasHadMixedBlocks = true;
    Mixed.push_back(*Index);
  }
}

void Nursery::finishEvacuated(BlockIndex Index) {
  STILL_ASSERT_STOPPED();
  if (theHeap().kind(Index) == BlockKind::Old)
    return giveToOldSpace(Index);
  if (Poison)
    poisonHoles(Index);
  retire(Index);
}

void Nursery::retire(BlockIndex Index) {
  Heap &H = theHeap();
  if (H.kind(Index) == BlockKind::Young)
    H.fill(H.Logged, Index, false);
  H.setKind(Index, BlockKind::Free);
  Resting.push_back(Index);
  if (Poison)
    forbid(Index);
  // Neighbours that leave together share a system call.
  const size_t Rest = Poison ? std::min<size_t>(32, H.limitBytes() / MiB) : 0;
  if (Resting.size() > Rest)
    releaseResting(Rest / 2);
}

void Nursery::releaseResting(size_t Kept) {
  const auto End = Resting.end() - static_cast<ptrdiff_t>(Kept);
  std::sort(Resting.begin(), End);
  for (auto Next = Resting.begin(); Next != End;) {
    BlockRun Run{*Next, *Next};
    for (; Next != End && *Next == Run.End; ++Next)
      Run.End = Run.End + 1;
    if (Poison)
      permit(Run);
    for (BlockIndex Index : Run)
      theHeap().release(Index);
  }
  Resting.erase(Resting.begin(), End);
}

void Nursery::permitOverreads() const {
  std::ranges::for_each(Resting, permitIfOverread);
}

} // namespace stillpoint::gc
