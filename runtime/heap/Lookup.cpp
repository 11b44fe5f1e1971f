#include "heap/Lookup.h"

#include "base/os/System.h"
#include "base/sync/Event.h"
#include "heap/OldSpace.h"

#include <cinttypes>

namespace stillpoint::gc {
namespace {

constinit Event BlockParsed;
constinit WaitStatistics BlockParseWaits("block parse");

constexpr size_t FetchAheadWords = 256;

/// Bits that are each multiple of a stride apart.
constexpr auto StridePatterns = [] {
  std::array<uint64_t, Bitmap::CellBits + 1> Patterns{};
  for (size_t Stride = 1; Stride < Patterns.size(); ++Stride)
    for (size_t Bit = 0; Bit < Bitmap::CellBits; Bit += Stride)
      Patterns[Stride] |= uint64_t{1} << Bit;
  return Patterns;
}();

/// Lists the headers of the objects that fill [Bit, End). With \p MayEndEarly
/// they may end at an EndOfHole, which is listed too.
void parseObjects(size_t Bit, size_t End, bool MayEndEarly = false) {
  const Bitmap Starts = theHeap().Starts;
  for (size_t Fetched = Bit; Bit < End;) {
    // Each header's place depends on the last, so their misses cannot overlap
    // unless every line is fetched.
    for (Fetched = std::max(Fetched, Bit);
         Fetched < std::min(End, Bit + FetchAheadWords);
         Fetched += CacheLineBytes / WordBytes)
      __builtin_prefetch(wordOfBit(Fetched));
    const Object Obj = Object::headedAt(wordOfBit(Bit));
    const Header H = Obj.header();
    if (MayEndEarly && H == EndOfHole)
      return Starts.set(Bit);
    const size_t Words = H.isForwarded() ? 0 : occupiedWords(Obj, H);
    if (Words == 0 || Words > End - Bit)
      fatal("the heap is corrupt: %#" PRIxPTR " at %p is no object's header",
            Word{H.bits()}, static_cast<void *>(Obj.storage()));
    if (hasUnions(H))
      storeRelaxed(&theHeap().blockOf(Obj).HasUnions, true);
    // Like objects come in runs. Guessing so frees each step from the load
    // before it, and lets their bits be set a cell at a time.
    size_t RunEnd = Bit + Words;
    if (!H.hasLayout() || !H.layout().element)
      while (RunEnd < End && loadRelaxed(wordOfBit(RunEnd)) == H.bits())
        RunEnd += Words;
    const uint64_t Pattern = StridePatterns[std::min(Words, Bitmap::CellBits)];
    for (;;) {
      const size_t CellBegin = Bit & -Bitmap::CellBits;
      const uint64_t Found = Pattern << Bit % Bitmap::CellBits;
      if (RunEnd - CellBegin < Bitmap::CellBits) {
        *Starts.cell(Bit) |= Found & (Bitmap::maskOf(RunEnd) - 1);
        break;
      }
      *Starts.cell(Bit) |= Found;
      if ((Bit = CellBegin + std::bit_width(Found) - 1 + Words) >= RunEnd)
        break;
    }
    Bit = RunEnd;
  }
}

void parseOldObjects(BlockIndex Index) {
  const Heap &H = theHeap();
  const size_t End = bitOf(H.end(Index));
  for (size_t Bit = bitOf(H.start(Index));
       (Bit = H.Occupied.find(true, Bit, End)) < End;) {
    const size_t RunEnd = H.Occupied.find(false, Bit, End);
    parseObjects(Bit, RunEnd);
    Bit = RunEnd;
  }
}

void parseHoles(BlockIndex Index) {
  const Heap &H = theHeap();
  Word *End = H.start(Index) + H.block(Index).Filled;
  for (Hole Next{nullptr, H.start(Index)};
       Next.End < End && (Next = findHole(Index, Next.End, 0)).Cursor;)
    parseObjects(bitOf(Next.Cursor), bitOf(std::min(Next.End, End)),
                 /*MayEndEarly=*/true);
}

} // namespace

void parseBlock(BlockIndex Index) {
  const Heap &H = theHeap();
  Block &B = H.block(Index);
  Block::Parse Seen = B.Starts.load();
  if (Seen == Block::Parse::Busy || Seen == Block::Parse::Done ||
      !B.Starts.compare_exchange_strong(Seen, Block::Parse::Busy)) {
    BlockParsed.await([&] { return B.Starts.load() == Block::Parse::Done; },
                      BlockParseWaits);
    return;
  }
  if (Seen == Block::Parse::Stale) {
    H.fill(H.Starts, Index, false);
    if (H.kind(Index) == BlockKind::Young)
      parseObjects(bitOf(H.start(Index)), bitOf(H.start(Index) + B.Filled));
    else
      parseOldObjects(Index);
  }
  if (H.kind(Index) == BlockKind::Mixed && H.HolesAreSealed)
    parseHoles(Index);
  B.Starts.store(Block::Parse::Done, std::memory_order_release);
  BlockParsed.notifyAll();
}

void parseNewObjects(const Word *Begin, const Word *End) {
  const Heap &H = theHeap();
  if (H.blockOf(Begin).Starts.load(std::memory_order_relaxed) !=
      Block::Parse::Done)
    return;
  H.Starts.clear(bitOf(Begin), bitOf(End));
  parseObjects(bitOf(Begin), bitOf(End));
}

Object findObjectAround(Place Inside) {
  const Heap &H = theHeap();
  const BlockKind Kind = H.kinds().at(Inside);
  if (Kind == BlockKind::Free)
    return {};
  if (isLarge(Kind)) {
    const Object Obj = largeObjectAround(Inside);
    return bitOf(Inside) - bitOf(Obj) < H.blockOf(Obj).Words ? Obj : Object();
  }
  const bool IsOld = isOld(Kind) && H.Occupied.test(bitOf(Inside));
  if (!IsOld && !(H.HolesAreSealed &&
                  bitOf(Inside) % BlockWords < H.blockOf(Inside).Filled))
    return {};
  ensureParsed(H.indexOf(Inside));
  auto LastListed = [&] {
    return Object::headedAt(wordOfBit(H.Starts.findLastSet(bitOf(Inside))));
  };
  if (IsOld || Kind == BlockKind::Young)
    return LastListed();
  // A hole may have been left empty, or partly so.
  const size_t First = bitOf(Inside) - (bitOf(Inside) % BlockWords);
  if (H.Starts.find(true, First, bitOf(Inside) + 1) > bitOf(Inside))
    return {};
  const Object Obj = LastListed();
  return H.Occupied.test(bitOf(Obj)) || Obj.header() == EndOfHole ? Object()
                                                                  : Obj;
}

uint64_t hashOfPlace(Object Obj) {
  const Heap &H = theHeap();
  uint64_t Salt =
      H.kinds().at(Obj) == BlockKind::Free ? 0 : H.blockOf(Obj).Salt;
  // SplitMix64's step and finish (Steele, Lea and Flood, OOPSLA 2014).
  uint64_t Hash = addressOf(Obj) + (Salt * 0x9e3779b97f4a7c15);
  Hash = (Hash ^ Hash >> 30) * 0xbf58476d1ce4e5b9;
  Hash = (Hash ^ Hash >> 27) * 0x94d049bb133111eb;
  return Hash ^ Hash >> 31;
}

} // namespace stillpoint::gc
