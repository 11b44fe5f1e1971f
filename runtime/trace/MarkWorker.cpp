#include "trace/MarkWorker.h"

#include "heap/CycleStage.h"
#include "heap/Exposure.h"
#include "heap/Lookup.h"
#include "modules/Modules.h"

namespace stillpoint::gc {
namespace {

/// Marked between looks at the clock and the other threads.
constexpr size_t MarkQuantumWords = 1024;
/// A large object is scanned this much at a time.
constexpr size_t ChunkWords = 128;
/// Within so much of a block, the processor fetches ahead by itself.
constexpr size_t NearBytes = 512;

/// Two workers may both scan an object, which does no harm.
template <bool IsParallel> void addMarks(uint64_t *Cell, uint64_t Mask) {
  if (IsParallel)
    __atomic_fetch_or(Cell, Mask, __ATOMIC_RELAXED);
  else
    storeRelaxed(Cell, *Cell | Mask); // The barrier may be reading it.
}

/// Whether a promised item is sure to be an old object's header. Near a mixed
/// block's old objects it may be a young one's. And a program that handles
/// addresses as bytes may have been half way through writing the slot.
bool trustsStarts() {
  return theHeap().Values.startsOnly() && !theHeap().HasHadMixedBlocks &&
         !programHasAmbiguousFrames();
}

void markWords(Object Obj, size_t Count) {
  Bitmap::forEachCell(bitOf(Obj), bitOf(Obj) + Count,
                      [](size_t First, uint64_t Mask) {
                        addMarks<true>(theHeap().Marks.cell(First), Mask);
                      });
}

} // namespace

bool MarkWorker::step(bool IsParallel) {
  STILL_ASSERT(isMarking(), "a cycle must be marking");
  if (Stack.empty() && !Stack.refill())
    return false;
  // Each log brings a packet, however small, and marking must outrun them.
  size_t Items = 0;
  do {
    Items += Stack.size();
    if (trustsStarts())
      IsParallel ? markSome<true, true>() : markSome<true, false>();
    else
      IsParallel ? markSome<false, true>() : markSome<false, false>();
  } while (Items + Words < MarkQuantumWords && Stack.empty() && Stack.refill());
  Trace.MarkedWords.fetch_add(std::exchange(Words, 0),
                              std::memory_order_relaxed);
  return true;
}

// The loop that a major collection spends its time in. Among near objects it
// goes depth first, which is the order that objects were copied or made in. A
// far object is prefetched, and waits its turn in a short queue.
template <bool StartsOnly, bool IsParallel>
[[gnu::noinline]] void MarkWorker::markSome() {
  const Bitmap Marks = theHeap().Marks;
  HeaderFinder Headers;
  const Word TagMask = ~theHeap().Values.addressMask();
  const Word UsualTag = theHeap().Values.usualTag();
  size_t Marked = 0;
  MarkItem *Top = Stack.Top;
  auto OutOfLine = [&](auto Call) __attribute__((always_inline)) {
    Stack.Top = Top;
    Call();
    Top = Stack.Top;
  };

  while (Marked < MarkQuantumWords) {
    if (Top == Stack.bottom()) [[unlikely]] {
      OutOfLine([&] { takeFetched(1); });
      if (Top == Stack.bottom())
        break;
    }
    const MarkItem Item = *--Top;
    const size_t Bit = Item.bits() / WordBytes;
    uint64_t *Cell = Marks.cell(Bit);
    if (Marks.test(Bit))
      continue;
    // This is an object only if the tests below all pass.
    const Object Obj = Object::headedAt(wordAt(Item.bits()));
    Header H(0);
    if (Item.kind() != MarkItem::Promised || Top >= Stack.limit() ||
        (!StartsOnly && !Headers.contains(Obj)) || !isSimple(H = Obj.header()))
        [[unlikely]] {
      OutOfLine([&] { Marked += markSlowly(Item); });
      continue;
    }

    const size_t Size = H.words();
    const size_t Offset = Bit % Bitmap::CellBits;
    const uint64_t Ones = (uint64_t{1} << Size) - 1;
    addMarks<IsParallel>(Cell, Ones << Offset);
    if (Offset + Size > Bitmap::CellBits) [[unlikely]]
      addMarks<IsParallel>(Cell + 1, Ones >> (Bitmap::CellBits - Offset));
    Marked += Size;
    forEachSimpleField(H, [&](size_t Index) __attribute__((always_inline)) {
      const Slot Field = Obj.field(Index);
      const Value Held = Field.loadRacing();
      const Word Child = Held.bits() - UsualTag;
      const Word *Inside =
          StartsOnly ? wordAt(Child - HeaderBytes) : owningWord(Child);
      const MarkItem Next(Inside, MarkItem::Promised);
      if ((((Next.bits() ^ Item.bits()) & -NearBytes) | (Child & TagMask)) ==
          0) {
        *Top++ = Next;
        return;
      }
      const BlockKind Kind =
          theHeap().kinds().ofReferent(Held.bits() & ~TagMask);
      if ((Kind == BlockKind::Old || Kind == BlockKind::Mixed) &&
          (Child & TagMask) == 0) {
        __builtin_prefetch(Inside);
        __builtin_prefetch(Marks.cell(bitOf(Inside)));
        *Top = std::exchange(Fetching[NextFetch++ % PrefetchDepth], Next);
        Top += *Top ? 1 : 0;
      } else if (isOld(Kind)) [[unlikely]] {
        OutOfLine([&] { shadeOutOfLine(Held, Field); });
      }
    });
  }
  OutOfLine([&] { takeFetched(PrefetchDepth); });
  Words += Marked;
}

/// Moves the oldest few objects from the queue to the stack.
[[gnu::noinline]] void MarkWorker::takeFetched(unsigned Count) {
  for (unsigned I = 0; I < PrefetchDepth && Count != 0; ++I)
    if (const MarkItem Item =
            std::exchange(Fetching[NextFetch++ % PrefetchDepth], {})) {
      Stack.push(Item);
      --Count;
    }
}

/// Returns the words that it has dealt with.
[[gnu::noinline]] size_t MarkWorker::markSlowly(MarkItem Item) {
  const Heap &Memory = theHeap();
  if (Item.kind() == MarkItem::Chunk)
    return scanChunk(largeObjectAround(Item.word()), Item.word());
  if (Item.kind() == MarkItem::Rewritten) {
    const Object Large = largeObjectAround(Item.word());
    scan(Large, Large.header(),
         placesOf(SlotRange::counted(Slot(Item.word()), ChunkWords)));
    return 0;
  }

  const Object Obj = Item.kind() == MarkItem::Promised && trustsStarts()
                         ? Object::headedAt(Item.word())
                         : findObjectAround(Item.word());
  if (!Obj || isMarked(Obj))
    return 0;
  const Header H = Obj.header();
  const bool IsLarge = Memory.kinds().at(Obj) == BlockKind::Large;
  const size_t Size =
      IsLarge ? Memory.blockOf(Obj).Words : occupiedWords(Obj, H);
  if (!IsLarge)
    markWords(Obj, Size);
  else if (Memory.blockOf(Obj).Reached.exchange(true))
    return 0;
  if (H.has(Header::AwaitedKey))
    Trace.Waiting.wake(Obj, [&](Object Woken) { keepEphemeron(Woken); });
  if (!mayHoldAddresses(H)) {
    RawWords += Size >= ChunkWords ? Size : 0;
    return Size;
  }
  if (IsLarge)
    return scanChunk(Obj, Obj.storage());
  if (H.isEphemeron()) {
    if (isUnmarked(keyOf(Obj).load()))
      Deferred.push_back(Obj);
    else
      keepEphemeron(Obj);
  }
  scan(Obj, H);
  return Size;
}

void MarkWorker::keepEphemeron(Object Ephemeron) {
  for (Slot Field : keyAndValueOf(Ephemeron))
    shade(Field.load(), Field);
}

// The chunks form a binomial tree, so that a thief takes half of what is left:
// the one at an offset stands for as many words as that offset's lowest bit.
size_t MarkWorker::scanChunk(Object Obj, Word *From) {
  const size_t Size = theHeap().blockOf(Obj).Words;
  const size_t Offset = From - Obj.storage();
  const size_t Span = Offset == 0 ? std::bit_ceil(Size) : Offset & -Offset;
  for (size_t Half = Span / 2; Half >= ChunkWords; Half /= 2)
    if (Offset + Half < Size)
      Stack.push({From + Half, MarkItem::Chunk});
  const size_t Count = std::min(ChunkWords, Size - Offset);
  scan(Obj, Obj.header(), {addressOf(From), addressOf(From + Count)});
  return Count;
}

void MarkWorker::shadeAmbiguous(Word Bits) {
  const Heap &H = theHeap();
  const Word Address = H.Values.ambiguousAddress(Bits);
  const BlockKind Kind = H.kinds().ofReferent(Address);
  if (!isOld(Kind))
    return;
  // Evacuation could not update the word.
  if (Kind == BlockKind::Candidate)
    expose(Address);
  if (!H.Marks.test(bitOf(owningWord(Address))))
    Stack.push({owningWord(Address), MarkItem::Unchecked});
}

void MarkWorker::shadeLogged(Slot Logged) {
  const Value Held = Logged.loadRacing();
  if (mayHaveUnions(Logged) || mayBeExposed(Logged))
    shadeAmbiguous(Held.bits());
  else
    shade(Held);
}

// Most long ranges are in large objects, and are left for any worker at any
// time.
void MarkWorker::shadeLogged(SlotRange Logged) {
  if (theHeap().kinds().at(Logged.Begin) != BlockKind::Large) {
    for (Slot Field : Logged)
      shadeAmbiguous(Field.loadRacing().bits());
    return;
  }
  // One that has yet to be reached will be scanned whole, if it lives.
  if (isMarked(largeObjectAround(Logged.Begin)))
    for (Slot At = Logged.Begin; At < Logged.End; At = At + ChunkWords)
      Stack.push({At, MarkItem::Rewritten});
}

void MarkWorker::scan(Object Obj, Header H, Places Within) {
  forEachAmbiguousWord(
      Obj, H, [&](Word Bits) { shadeAmbiguous(Bits); }, Within);
  if (hasUnions(H))
    return scanUnions(Obj, H, Within);
  const KindMap Kinds = theHeap().kinds();
  const Word AddressMask = theHeap().Values.addressMask();
  forEachSlot(
      Obj, H,
      [&](Slot Field) __attribute__((always_inline)) {
        const Value Held = Field.loadRacing();
        if (isOld(Kinds.ofReferent(Held.bits() & AddressMask)))
          shade(Held, Field);
      },
      Within);
}

// A payload may not agree with the tag that was read before it.
void MarkWorker::scanUnions(Object Obj, Header H, Places Within) {
  const Heap &Memory = theHeap();
  const bool ProgramIsRunning = !PauseScope::isOpen();
  forEachPart(
      Obj, H.layout(), Within, [&](const StillLayout &Layout, Word Part) {
        contract::forEachReference(
            Layout, Part,
            [&](Word At) {
              const Slot Field = Slot::at(At);
              shade(Field.loadRacing(), Field, /*IsTrusted=*/false);
              PresentSlots.push_back(Field);
            },
            Within);
        if (ProgramIsRunning && Layout.case_count != 0)
          contract::forEachReference<contract::AllArms>(
              Layout, Part,
              [&](Word At) {
                const Slot Field = Slot::at(At);
                const Word Address = Memory.Values.address(Field.loadRacing());
                const BlockKind Kind = Memory.kinds().ofReferent(Address);
                if (isOld(Kind) &&
                    (Kind == BlockKind::Candidate ||
                     !Memory.Marks.test(bitOf(owningWord(Address)))) &&
                    std::ranges::find(PresentSlots, Field) ==
                        PresentSlots.end())
                  Unsettled.push_back(Field);
              },
              Within);
        PresentSlots.clear();
      });
}

} // namespace stillpoint::gc
