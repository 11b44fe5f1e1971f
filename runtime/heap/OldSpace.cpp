#include "heap/OldSpace.h"

#include "heap/Lookup.h"

namespace stillpoint::heap {
namespace {

/// Finding a hole costs about as much as copying this many words into it.
constexpr size_t LeastHoleWords = 16;
/// A block with less room than this is not worth a visit.
constexpr size_t LeastOfferedWords = BlockWords / 8;
constexpr size_t MaxWastedWords = 32;
constexpr size_t CellsPerBlock = BlockWords / Bitmap::CellBits;

size_t wordsToOffer(const Block &B) {
  return BlockWords - std::max<size_t>(B.Words, B.NextHole);
}

/// The first hole with \p Words between \p From and the end of its block.
Hole findHole(size_t Index, const Word *From, size_t Words) {
  const Heap &H = theHeap();
  const size_t End = bitOf(H.start(Index + 1));
  for (size_t Bit = bitOf(From); Bit < End;) {
    size_t First = H.Occupied.find(false, Bit, End);
    Bit = H.Occupied.find(true, First, End);
    if (Bit - First >= std::max(Words, LeastHoleWords))
      return {wordOfBit(First), wordOfBit(Bit)};
  }
  return {};
}

} // namespace

void poisonHoles(size_t Index) {
  const Heap &H = theHeap();
  const size_t End = bitOf(H.start(Index + 1));
  for (size_t Bit = bitOf(H.start(Index)); Bit < End;) {
    size_t First = H.Occupied.find(false, Bit, End);
    Bit = H.Occupied.find(true, First, End);
    poison(wordOfBit(First), wordOfBit(Bit));
  }
}

void OldSpace::occupy(Word *Begin, Word *End) {
  const Heap &H = theHeap();
  const size_t Index = H.indexOf(Begin);
  H.Occupied.set(bitOf(Begin), bitOf(End));
  if (Index >= Unswept)
    H.Marks.set(bitOf(Begin), bitOf(End));
  H.block(Index).Words += End - Begin;
  parseNewObjects(Begin, End);
  storeRelaxed(&Bytes, Bytes + ((End - Begin) * WordBytes));
}

void OldSpace::adoptLarge(size_t Head) {
  Block &B = theHeap().block(Head);
  B.Reached.store(Head >= Unswept, std::memory_order_relaxed);
  __atomic_fetch_add(&Bytes, blocksFor(B.Words + 1) * BlockBytes,
                     __ATOMIC_RELAXED);
}

void OldSpace::vacate(size_t Index) {
  const Heap &H = theHeap();
  Block &B = H.block(Index);
  Bytes -= std::exchange(B.Words, 0) * WordBytes;
  H.fill(H.Occupied, Index, false);
}

void OldSpace::recycle(size_t Index) {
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

void OldSpace::offer(size_t Index) {
  const Heap &H = theHeap();
  Block &B = H.block(Index);
  if (wordsToOffer(B) < LeastOfferedWords)
    return;
  B.Listed = true;
  offered(H.kind(Index)).push_back(Index);
  HoleWords += H.kind(Index) == BlockKind::Old ? wordsToOffer(B) : 0;
}

std::optional<size_t> OldSpace::takeOffered(BlockKind Kind) {
  std::scoped_lock Guard(Lock);
  std::vector<uint32_t> &List = offered(Kind);
  if (List.empty())
    return std::nullopt;
  const size_t Index = List.back();
  List.pop_back();
  Block &B = theHeap().block(Index);
  B.Listed = false;
  if (Kind == BlockKind::Old)
    HoleWords -= std::min(HoleWords, wordsToOffer(B));
  return Index;
}

void OldSpace::withdrawCandidates() {
  const Heap &H = theHeap();
  HoleWords = 0;
  for (uint32_t Index : std::exchange(OfferedMovable, {})) {
    H.block(Index).Listed = false;
    if (H.kind(Index) == BlockKind::Old)
      offer(Index);
  }
}

void OldSpace::beginSweep(bool PoisonTheDead) {
  Poison = PoisonTheDead;
  HoleWords = 0;
  for (std::vector<uint32_t> *List : {&OfferedMovable, &OfferedFixed}) {
    for (uint32_t Index : *List)
      theHeap().block(Index).Listed = false;
    List->clear();
  }
}

bool OldSpace::sweepSome() {
  constexpr size_t Batch = 256;
  const Heap &H = theHeap();
  for (size_t End = std::min(Unswept + Batch, H.frontier()); Unswept < End;) {
    const BlockKind Kind = H.kind(Unswept);
    if (Kind == BlockKind::Large) {
      Unswept = sweepLarge(Unswept);
      continue;
    }
    if (isOld(Kind))
      sweepSmall(Unswept);
    ++Unswept;
  }
  if (Unswept >= H.frontier())
    Unswept = SIZE_MAX;
  return Unswept != SIZE_MAX;
}

// The marks become the record of what is occupied. No object is touched.
void OldSpace::sweepSmall(size_t Index) {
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
  // A dead object's bit in Starts does no harm: nothing is looked up there.
  if (H.kind(Index) != BlockKind::Candidate)
    recycle(Index);
}

// Returns the block after the object.
size_t OldSpace::sweepLarge(size_t Index) {
  Heap &H = theHeap();
  const size_t Head = H.block(Index).Head;
  Block &B = H.block(Head);
  const size_t Count = blocksFor(B.Words + 1);
  // An object that begins behind the sweep was made after it had passed.
  if (Head == Index && !B.Reached.exchange(false, std::memory_order_relaxed)) {
    if (Poison)
      poison(largeObjectAt(Head), largeObjectAt(Head) + B.Words);
    Bytes -= Count * BlockBytes;
    H.release(Head, Count);
  }
  return Head + Count;
}

void HoleAllocator::endHole(Stream &S) {
  if (S.Begin != S.Free.Cursor)
    Filled.push_back({S.Begin, S.Free.Cursor});
  S = {};
}

bool HoleAllocator::advance(Stream &S, size_t Words) {
  Heap &H = theHeap();
  Hole Next;
  if (S.Begin)
    Next = findHole(H.indexOf(S.Begin), S.Free.End, Words);
  // A search that fails uses up its block, so a long one is a last resort.
  auto SearchOffered = [&](size_t Tries) {
    for (; !Next.Cursor && Tries != 0; --Tries) {
      std::optional<size_t> Index = Space.takeOffered(Kind);
      if (!Index)
        break;
      Next =
          findHole(*Index, H.start(*Index) + H.block(*Index).NextHole, Words);
    }
  };
  SearchOffered(Words <= MaxWastedWords ? 8 : 2);
  if (!Next.Cursor)
    if (std::optional<size_t> Index = H.take(1, Kind, Who))
      Next = {H.start(*Index), H.start(*Index + 1)};
  SearchOffered(SIZE_MAX);
  if (!Next.Cursor)
    return false;
  endHole(S);
  S = {Next, Next.Cursor};
  return true;
}

Word *HoleAllocator::allocateElsewhere(size_t Words) {
  Stream &S = Small.Free.words() > MaxWastedWords ? Medium : Small;
  if (Words > S.Free.words() && !advance(S, Words))
    return nullptr;
  return std::exchange(S.Free.Cursor, S.Free.Cursor + Words);
}

size_t HoleAllocator::close() {
  const Heap &H = theHeap();
  const std::array Open = {Medium, Small};
  endHole(Medium);
  endHole(Small);
  size_t Words = 0;
  for (const Hole &Run : Filled) {
    Space.occupy(Run.Cursor, Run.End);
    Words += Run.words();
  }
  Filled.clear();
  for (const Stream &S : Open) {
    if (!S.Begin)
      continue;
    const size_t Index = H.indexOf(S.Begin);
    H.block(Index).NextHole = S.Free.Cursor - H.start(Index);
    Space.offer(Index);
  }
  return Words;
}

} // namespace stillpoint::heap
