#include "heap/Nursery.h"

#include "heap/Lookup.h"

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

void Nursery::addLarge(BlockIndex Head) {
  STILL_ASSERT_RUNNING();
  std::scoped_lock Guard(Lock);
  Large.push_back(Head);
}

size_t Nursery::usedBytes() const {
  STILL_ASSERT_STOPPED();
  size_t Words = 0;
  for (std::span List : {std::span(Blocks).first(takenBlocks()),
                         std::span(Added), std::span(Large)})
    for (BlockIndex Index : List)
      Words += theHeap().block(Index).Words;
  return Words * WordBytes;
}

// Leaves the blocks of this round at the front of Blocks, and Next after them.
void Nursery::gatherBlocks() {
  Next.store(takenBlocks() + Added.size(), std::memory_order_relaxed);
  Blocks.insert(Blocks.end(), Added.begin(), Added.end());
  Added.clear();
}

void Nursery::promoteBlock(BlockIndex Index) {
  const Heap &H = theHeap();
  H.setKind(Index, BlockKind::Old);
  H.fill(H.Logged, Index, false);
  H.block(Index).Words = 0;
}

void Nursery::retain(Object Obj, size_t Words) {
  STILL_ASSERT_STOPPED();
  const BlockIndex Index = theHeap().indexOf(Obj);
  if (theHeap().kind(Index) != BlockKind::Old)
    promoteBlock(Index);
  Old.occupy(Obj.storage(), Obj.storage() + Words);
}

size_t Nursery::settleLarge(bool KeepAll) {
  Heap &H = theHeap();
  size_t Words = 0;
  for (BlockIndex Head : Large) {
    const Block &B = H.block(Head);
    const BlockRun Run = H.runOfLarge(Head);
    if (KeepAll || B.Reached.load(std::memory_order_relaxed)) {
      H.setKind(Run, BlockKind::Large);
      H.fill(H.Logged, Run, false);
      Old.adoptLarge(Head);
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

size_t Nursery::finishTrace() {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  gatherBlocks();
  size_t Kept = 0;
  const size_t Taken = takenBlocks();
  for (size_t I = 0; I < Taken; ++I) {
    const BlockIndex Index = Blocks[I];
    Block &B = H.block(Index);
    if (H.kind(Index) != BlockKind::Young) {
      if (Poison)
        poisonHoles(Index);
      Old.recycle(Index);
      continue;
    }
    B.Starts.store(Block::Parse::Stale, std::memory_order_relaxed);
    ++B.Salt;
    const size_t Words = std::exchange(B.Words, 0);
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
  return settleLarge(/*KeepAll=*/false);
}

void Nursery::promoteAll() {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  gatherBlocks();
  const size_t Taken = takenBlocks();
  for (BlockIndex Index : std::span(Blocks).first(Taken)) {
    const size_t Words = H.block(Index).Words;
    promoteBlock(Index);
    Old.occupy(H.start(Index), H.start(Index) + Words);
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
  for (; Bytes == 0 && !Resting.empty(); Resting.pop_front())
    H.release(Resting.front());
}

void Nursery::finishEvacuated(BlockIndex Index) {
  STILL_ASSERT_STOPPED();
  if (Poison)
    poisonHoles(Index);
  if (theHeap().kind(Index) == BlockKind::Old)
    Old.recycle(Index);
  else
    retire(Index);
}

void Nursery::retire(BlockIndex Index) {
  Heap &H = theHeap();
  if (H.kind(Index) == BlockKind::Young)
    H.fill(H.Logged, Index, false);
  H.setKind(Index, BlockKind::Free);
  Resting.push_back(Index);
  const size_t Rest = Poison ? std::min<size_t>(31, H.limitBytes() / MiB) : 0;
  for (; Resting.size() > Rest; Resting.pop_front())
    H.release(Resting.front());
}

} // namespace stillpoint::gc
