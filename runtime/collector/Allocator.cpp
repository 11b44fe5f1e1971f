#include "collector/Allocator.h"

#include "barrier/Mutator.h"
#include "heap/Lookup.h"

namespace stillpoint::gc {

/// A larger object is born old, so that no minor collection has to scan it.
static constexpr size_t MaxYoungWords = 512 * KiB / WordBytes;

bool Allocator::extendBuffer(Thread &Self, size_t Bytes, Heap::Taker Who) {
  STILL_ASSERT(Bytes <= BlockBytes, "a buffer lies within one block");
  const Heap &H = theHeap();
  Mutator &State = *Self.mutator();
  const bool MayBorrow = Who == Heap::Taker::Handler;
  if (!State.Buffer || Self.cursor + Bytes > addressOf(H.end(*State.Buffer)) ||
      (State.BufferIsBorrowed && !MayBorrow)) {
    const std::optional<BlockIndex> Next = TheNursery.takeBlock(Who);
    if (!Next)
      return false;
    closeBuffer(Self);
    State.Buffer = Next;
    State.BufferIsBorrowed = MayBorrow;
    Self.cursor = addressOf(H.start(*Next));
  }
  Self.setAllocationLimit(Self.cursor + Bytes);
  return true;
}

void Allocator::closeBuffer(Thread &Owner) {
  const std::optional<BlockIndex> Buffer =
      std::exchange(Owner.mutator()->Buffer, std::nullopt);
  if (!Buffer)
    return;
  const Heap &H = theHeap();
  H.block(*Buffer).Words = wordAt(Owner.cursor) - H.start(*Buffer);
  STILL_ASSERT(H.block(*Buffer).Words <= BlockWords,
               "a thread's cursor stays within its block");
  Owner.cursor = 0;
  Owner.setAllocationLimit(0);
}

Word *Allocator::allocateFixed(size_t Words, Heap::Taker Who) {
  STILL_ASSERT_RUNNING();
  // The holes may be in a block that a handler has borrowed.
  if (Who == Heap::Taker::Program && theHeap().isOverdrawn())
    return nullptr;
  std::scoped_lock Guard(FixedLock);
  Word *Room = FixedSpace.allocate(Words, Who);
  if (Room)
    countBesideNursery(Words * WordBytes);
  return Room;
}

Object Allocator::makeLarge(Thread &Self, BlockIndex Head, size_t Words,
                            FunctionRef<void(Object)> Stamp) {
  const Heap &H = theHeap();
  STILL_ASSERT(H.kind(Head) == BlockKind::Free,
               "collections must pass the blocks by until they hold an object");
  const auto Run = BlockRun::counted(Head, blocksForLarge(Words));
  const Object Obj = largeObjectAt(Head);
  auto Zero = [&] {
    for (BlockIndex Index : Run)
      if (!H.block(Index).Untouched)
        std::fill(H.start(Index), std::min(H.end(Index), Obj.storage() + Words),
                  0);
  };
  const bool IsYoung = Words <= MaxYoungWords;
  if (IsYoung)
    Zero();
  else
    Self.blocking(Zero);

  H.block(Head).Words = Words;
  Stamp(Obj);
  if (IsYoung) {
    H.fill(H.Logged, Run, true);
    TheNursery.addLarge(Head);
  } else {
    Old.adoptLarge(Head);
    countBesideNursery(Words * WordBytes);
  }
  H.setKind(Run, IsYoung ? BlockKind::YoungLarge : BlockKind::Large);
  return Obj;
}

size_t Allocator::flush() {
  FixedSpace.close();
  return BytesBesideNursery.exchange(0, std::memory_order_relaxed);
}

} // namespace stillpoint::gc
