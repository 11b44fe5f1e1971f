#include "collector/Allocator.h"

#include "barrier/Mutator.h"
#include "heap/Landmarks.h"
#include "heap/Lookup.h"

namespace stillpoint::gc {

/// A larger object is born old, so that no minor collection has to scan it.
static constexpr size_t MaxYoungWords = 512 * KiB / WordBytes;

/// Moves the cursor to the next hole of its mixed block that has \p Bytes, if
/// there is one. What it passes over must parse as empty.
static bool advanceCursor(Thread &Self, size_t Bytes) {
  Mutator &State = *Self.mutator();
  const BlockIndex Index = *State.Buffer;
  const Hole Found = findHole(Index, State.BufferEnd, wordsFor(Bytes));
  if (!Found.Cursor)
    return false;
  for (Hole Passed{wordAt(Self.cursor), State.BufferEnd};
       Passed.Cursor != Found.Cursor || Passed.End != Found.End;
       Passed = Bytes <= LeastHoleWords * WordBytes
                    ? Found
                    : findHole(Index, Passed.End, 0))
    if (Passed.words() != 0)
      Object::headedAt(Passed.Cursor).setHeader(EndOfHole);
  Self.cursor = addressOf(Found.Cursor);
  State.BufferEnd = Found.End;
  return true;
}

static bool hasMixedBuffer(const Mutator &State) {
  return State.Buffer && theHeap().kind(*State.Buffer) == BlockKind::Mixed;
}

bool Allocator::moveToNextHole(Thread &Self, size_t Bytes) {
  const Mutator &State = *Self.mutator();
  if (!hasMixedBuffer(State) || State.BufferIsBorrowed ||
      !advanceCursor(Self, Bytes))
    return false;
  Self.setAllocationLimit(addressOf(State.BufferEnd));
  return true;
}

bool Allocator::takeBuffer(Thread &Self, size_t Bytes, size_t Grant,
                           Heap::Taker Who) {
  const Heap &H = theHeap();
  Mutator &State = *Self.mutator();
  auto Open = [&](BlockIndex Index, Word *End) {
    closeBuffer(Self);
    State.Buffer = Index;
    State.BufferEnd = End;
    State.BufferIsBorrowed = Who == Heap::Taker::Handler;
    Self.cursor = addressOf(H.start(Index));
  };
  // A search that fails uses up its block for this round.
  constexpr unsigned MostSearches = 2;
  for (unsigned I = 0; I < MostSearches; ++I) {
    const std::optional<BlockIndex> Index = TheNursery.takeMixedBlock(Who);
    if (!Index)
      break;
    Open(*Index, H.start(*Index));
    if (!advanceCursor(Self, Bytes))
      continue;
    if (Grant == BlockBytes)
      TheNursery.refund(H.block(*Index).Words * WordBytes);
    return true;
  }
  const std::optional<BlockIndex> Index = TheNursery.takeBlock(Who);
  if (Index)
    Open(*Index, H.end(*Index));
  return Index.has_value();
}

bool Allocator::extendBuffer(Thread &Self, size_t Bytes, size_t Grant,
                             Heap::Taker Who) {
  STILL_ASSERT(Bytes <= Grant && Grant <= BlockBytes,
               "a buffer lies within one block");
  const Mutator &State = *Self.mutator();
  const bool HasRoom =
      State.Buffer &&
      (!State.BufferIsBorrowed || Who == Heap::Taker::Handler) &&
      (Self.cursor + Bytes <= addressOf(State.BufferEnd) ||
       (hasMixedBuffer(State) && advanceCursor(Self, Bytes)));
  if (!HasRoom && !takeBuffer(Self, Bytes, Grant, Who))
    return false;
  Self.setAllocationLimit(
      std::min<Word>(Self.cursor + Grant, addressOf(State.BufferEnd)));
  return true;
}

void Allocator::closeBuffer(Thread &Owner) {
  const std::optional<BlockIndex> Buffer =
      std::exchange(Owner.mutator()->Buffer, std::nullopt);
  if (!Buffer)
    return;
  const Heap &H = theHeap();
  STILL_ASSERT(wordAt(Owner.cursor) <= Owner.mutator()->BufferEnd,
               "a thread's cursor stays within its buffer");
  H.block(*Buffer).Filled = wordAt(Owner.cursor) - H.start(*Buffer);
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
  if (!Room)
    return nullptr;
  countBesideNursery(Words * WordBytes);
  // The object below may still be without its header.
  addLandmark(Room);
  storeRelaxed(&theHeap().blockOf(Room).HasUnions, true);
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
  H.block(Head).HasUnions = hasUnions(Obj.header());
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
  forgetLandmarks();
  return BytesBesideNursery.exchange(0, std::memory_order_relaxed);
}

} // namespace stillpoint::gc
