#include "heap/OldSpace.h"

#include "heap/Exposure.h"
#include "heap/Lookup.h"

namespace stillpoint::gc {
namespace {

/// A block with less room than this is not worth a visit.
constexpr size_t LeastOfferedWords = BlockWords / 8;
constexpr size_t MaxWastedWords = 32;

size_t wordsToOffer(const Block &B) {
  return BlockWords - std::max<size_t>(B.Words, B.NextHole);
}

} // namespace

Hole findHole(BlockIndex Index, const Word *From, size_t Words) {
  const Heap &H = theHeap();
  const size_t End = bitOf(H.end(Index));
  for (size_t Bit = bitOf(From); Bit < End;) {
    size_t First = H.Occupied.find(false, Bit, End);
    Bit = H.Occupied.find(true, First, End);
    if (Bit - First >= std::max(Words, LeastHoleWords))
      return {wordOfBit(First), wordOfBit(Bit)};
  }
  return {};
}

bool hasUsefulHoles(BlockIndex Index) {
  size_t Words = 0;
  for (Hole Next{nullptr, theHeap().start(Index)};
       Words < LeastOfferedWords &&
       (Next = findHole(Index, Next.End, 0)).Cursor;)
    Words += Next.words();
  return Words >= LeastOfferedWords;
}

void forgetDeadObjects(BlockIndex Index) {
  const Heap &H = theHeap();
  forgetDeadExposures(Index);
  H.forgetQuietWords(Index);
  // The marker may be led to any word by one that the program is writing.
  const size_t First = bitOf(H.start(Index));
  if (H.block(Index).Starts.load(std::memory_order_relaxed) ==
      Block::Parse::Done)
    for (size_t I = 0; I < CellsPerBlock; ++I)
      H.Starts.cell(First)[I] &= H.Occupied.cell(First)[I];
}

void poisonLarge(BlockIndex Head) {
  Word *Begin = largeObjectAt(Head).storage();
  poison(Begin, Begin + theHeap().block(Head).Words);
}

void poisonHoles(BlockIndex Index) {
  const Heap &H = theHeap();
  const size_t End = bitOf(H.end(Index));
  for (size_t Bit = bitOf(H.start(Index)); Bit < End;) {
    size_t First = H.Occupied.find(false, Bit, End);
    Bit = H.Occupied.find(true, First, End);
    poison(wordOfBit(First), wordOfBit(Bit));
  }
}

void OldSpace::occupy(Word *Begin, Word *End, bool MayBeMarked) {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  const BlockIndex Index = H.indexOf(Begin);
  STILL_ASSERT(H.Occupied.count(bitOf(Begin), bitOf(End)) == 0,
               "two objects must not overlap");
  H.Occupied.set(bitOf(Begin), bitOf(End));
  if (MayBeMarked && Index >= Unswept)
    H.Marks.set(bitOf(Begin), bitOf(End));
  H.block(Index).Words += End - Begin;
  storeRelaxed(&Bytes, Bytes + ((End - Begin) * WordBytes));
}

void OldSpace::adoptLarge(BlockIndex Head) {
  Block &B = theHeap().block(Head);
  B.Reached.store(Head >= Unswept, std::memory_order_relaxed);
  __atomic_fetch_add(&Bytes, theHeap().runOfLarge(Head).size() * BlockBytes,
                     __ATOMIC_RELAXED);
}

void OldSpace::vacate(BlockIndex Index) {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  Block &B = H.block(Index);
  Bytes -= std::exchange(B.Words, 0) * WordBytes;
  H.fill(H.Occupied, Index, false);
  H.forgetQuietWords(Index);
}

void OldSpace::recycle(BlockIndex Index) {
  STILL_ASSERT_STOPPED();
  Heap &H = theHeap();
  Block &B = H.block(Index);
  if (B.Listed)
    return;
  B.NextHole = 0;
  if (B.Words == 0)
    H.release(Index);
  else
    offer(Index);
}

void OldSpace::offer(BlockIndex Index) {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  Block &B = H.block(Index);
  if (wordsToOffer(B) < LeastOfferedWords)
    return;
  B.Listed = true;
  offered(H.kind(Index)).push_back(Index);
  HoleWords += H.kind(Index) == BlockKind::Old ? wordsToOffer(B) : 0;
}

std::optional<BlockIndex> OldSpace::takeOffered(BlockKind Kind) {
  std::scoped_lock Guard(Lock);
  std::vector<BlockIndex> &List = offered(Kind);
  if (List.empty())
    return std::nullopt;
  const BlockIndex Index = List.back();
  List.pop_back();
  Block &B = theHeap().block(Index);
  B.Listed = false;
  if (Kind == BlockKind::Old)
    HoleWords -= std::min(HoleWords, wordsToOffer(B));
  return Index;
}

void OldSpace::withdrawCandidates() {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  HoleWords = 0;
  for (BlockIndex Index : std::exchange(OfferedMovable, {})) {
    H.block(Index).Listed = false;
    if (H.kind(Index) == BlockKind::Old)
      offer(Index);
  }
}

void OldSpace::beginMarking() {
  STILL_ASSERT_STOPPED();
  STILL_ASSERT(Unswept == BlockIndex::AfterAll, "the last sweep must be over");
  Unswept = BlockIndex::First;
  theHeap().HasHadMixedBlocks = false;
}

void OldSpace::beginSweep(bool PoisonTheDead) {
  STILL_ASSERT_STOPPED();
  Poison = PoisonTheDead;
  HoleWords = 0;
  for (std::vector<BlockIndex> *List : {&OfferedMovable, &OfferedFixed}) {
    for (BlockIndex Index : *List)
      theHeap().block(Index).Listed = false;
    List->clear();
  }
}

bool OldSpace::sweepSome() {
  STILL_ASSERT_STOPPED();
  constexpr size_t Batch = 256;
  const Heap &H = theHeap();
  for (BlockIndex End = std::min(Unswept + Batch, H.frontier());
       Unswept < End;) {
    const BlockKind Kind = H.kind(Unswept);
    if (Kind == BlockKind::Large) {
      Unswept = sweepLarge(Unswept);
      continue;
    }
    if (isOld(Kind))
      sweepSmall(Unswept);
    Unswept = Unswept + 1;
  }
  if (Unswept >= H.frontier())
    Unswept = BlockIndex::AfterAll;
  return Unswept != BlockIndex::AfterAll;
}

// The marks become the record of what is occupied. No object is touched.
void OldSpace::sweepSmall(BlockIndex Index) {
  const Heap &H = theHeap();
  const size_t First = bitOf(H.start(Index));
  uint64_t *Occupied = H.Occupied.cell(First);
  uint64_t *Marks = H.Marks.cell(First);
  Block &B = H.block(Index);
  for (size_t I = 0; I < CellsPerBlock; ++I) {
    if (uint64_t Dead = Occupied[I] ^ Marks[I]) {
      Occupied[I] = Marks[I];
      const size_t Words = ~Dead == 0 ? Bitmap::CellBits : std::popcount(Dead);
      B.Words -= Words;
      Bytes -= Words * WordBytes;
      for (; Poison && Dead != 0; Dead &= Dead - 1)
        *wordOfBit(First + (I * Bitmap::CellBits) + std::countr_zero(Dead)) =
            PoisonWord;
    }
  }
  H.fill(H.Marks, Index, false);
  forgetDeadObjects(Index);
  if (H.kind(Index) != BlockKind::Candidate)
    recycle(Index);
}

// Returns the block after the object.
BlockIndex OldSpace::sweepLarge(BlockIndex Index) {
  Heap &H = theHeap();
  const BlockIndex Head = H.block(Index).Head;
  Block &B = H.block(Head);
  const BlockRun Run = H.runOfLarge(Head);
  // An object that begins behind the sweep was made after it had passed.
  if (Head == Index && !B.Reached.exchange(false, std::memory_order_relaxed)) {
    if (Poison)
      poisonLarge(Head);
    Bytes -= Run.size() * BlockBytes;
    H.release(Run);
  }
  return Run.End;
}

void OldSpace::check() const {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  size_t Counted = 0;
  size_t Listed = 0;
  for (BlockIndex Index : BlockRun{BlockIndex::First, H.frontier()}) {
    const BlockKind Kind = H.kind(Index);
    if (!isOld(Kind))
      continue;
    if (isLarge(Kind)) {
      Counted += BlockBytes;
      continue;
    }
    const Block &B = H.block(Index);
    const size_t First = bitOf(H.start(Index));
    require(B.Words == H.Occupied.count(First, First + BlockWords),
            "a block's count of words agrees with its bitmap");
    uint64_t StrayMarks = 0;
    for (size_t I = 0; I < CellsPerBlock; ++I)
      StrayMarks |=
          H.Marks.cell(First)[I] &
          (Index >= Unswept ? ~H.Occupied.cell(First)[I] : ~uint64_t{0});
    require(StrayMarks == 0, "only objects that await the sweep have marks");
    Counted += B.Words * WordBytes;
    Listed += B.Listed ? 1 : 0;
  }
  require(Counted == Bytes, "the old space's size is the sum of its blocks'");
  require(Listed == OfferedMovable.size() + OfferedFixed.size(),
          "each listed block is in one list");
  for (BlockIndex Index : OfferedMovable)
    require(H.kind(Index) == BlockKind::Old, "copies go only into old blocks");
  for (BlockIndex Index : OfferedFixed)
    require(H.kind(Index) == BlockKind::Fixed,
            "fixed objects go only into fixed blocks");
}

void HoleAllocator::endHole(Stream &S) {
  if (S.Begin != S.Free.Cursor)
    Filled.push_back({S.Begin, S.Free.Cursor});
  S = {};
}

bool HoleAllocator::advance(Stream &S, size_t Words, Heap::Taker Who) {
  Heap &H = theHeap();
  Hole Next;
  if (S.Begin)
    Next = findHole(H.indexOf(S.Begin), S.Free.End, Words);
  // A search that fails uses up its block, so a long one is a last resort.
  auto SearchOffered = [&](size_t Tries) {
    for (; !Next.Cursor && Tries != 0; --Tries) {
      std::optional<BlockIndex> Index = Space.takeOffered(Kind);
      if (!Index)
        break;
      Next =
          findHole(*Index, H.start(*Index) + H.block(*Index).NextHole, Words);
    }
  };
  SearchOffered(Words <= MaxWastedWords ? 8 : 2);
  if (!Next.Cursor)
    if (std::optional<BlockIndex> Index = H.take(1, Kind, Who))
      Next = {H.start(*Index), H.end(*Index)};
  SearchOffered(SIZE_MAX);
  if (!Next.Cursor)
    return false;
  endHole(S);
  S = {Next, Next.Cursor};
  return true;
}

Word *HoleAllocator::allocateElsewhere(size_t Words, Heap::Taker Who) {
  Stream &S = Small.Free.words() > MaxWastedWords ? Medium : Small;
  if (Words > S.Free.words() && !advance(S, Words, Who))
    return nullptr;
  return std::exchange(S.Free.Cursor, S.Free.Cursor + Words);
}

size_t HoleAllocator::close() {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  const std::array Open = {Medium, Small};
  endHole(Medium);
  endHole(Small);
  size_t Words = 0;
  for (const Hole &Run : Filled) {
    Space.occupy(Run.Cursor, Run.End);
    parseNewObjects(Run.Cursor, Run.End);
    Words += Run.words();
  }
  Filled.clear();
  for (const Stream &S : Open) {
    if (!S.Begin)
      continue;
    const BlockIndex Index = H.indexOf(S.Begin);
    H.block(Index).NextHole = S.Free.Cursor - H.start(Index);
    Space.offer(Index);
  }
  return Words;
}

} // namespace stillpoint::gc
