#include "trace/CopyWorker.h"

#include "heap/CycleStage.h"
#include "heap/Exposure.h"
#include "heap/Lookup.h"

namespace stillpoint::gc {
namespace {

/// Slots followed between looks at the other workers.
constexpr unsigned CopyQuantum = 128;
constexpr size_t WriteAheadWords = 64;
/// Most objects are no larger, and are copied with no loop.
constexpr size_t BlindCopyWords = UnderThreadSanitizer ? 1 : 4;

/// Forwards \p Obj to \p Copy, unless another worker has forwarded it first.
[[gnu::always_inline]] inline bool claim(Object Obj, Header H, Object Copy) {
  Word Expected = H.bits();
  return __atomic_compare_exchange_n(Obj.storage(), &Expected,
                                     Copy.forwardingHeader().bits(), false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

} // namespace

void CopyWorker::pin(Object Obj) {
  const BlockKind Kind = theHeap().kinds().at(Obj);
  if (Kind == BlockKind::YoungLarge) {
    reachLarge(Obj);
  } else if (isMovable(Obj, Kind)) {
    if (const Header H = Obj.header(); !H.isForwarded())
      keep(Obj, H);
  } else if (isMarking()) {
    shade({Obj, MarkItem::Unchecked});
  }
}

void CopyWorker::pinUnscanned(Object Obj) {
  const Header H = Obj.header();
  if (!isMovable(Obj, theHeap().kinds().at(Obj)) || H.isForwarded())
    return pin(Obj);
  Obj.setHeader(Obj.forwardingHeader());
  Words += occupiedWords(Obj, H);
  Kept.emplace_back(Obj, H.without(Header::Stays));
}

bool CopyWorker::work(size_t MostWords) {
  STILL_ASSERT_STOPPED();
  while (Words < MostWords) {
    if (!Stack.empty())
      follow();
    else if (!runNextJob() && !Stack.refill())
      return true;
  }
  return false;
}

[[gnu::always_inline]] inline void CopyWorker::follow() {
  if (theHeap().Values.startsOnly())
    Trace.IsParallel ? followSome<true, true>() : followSome<true, false>();
  else
    Trace.IsParallel ? followSome<false, true>() : followSome<false, false>();
  if (Trace.IsParallel)
    Stack.shareIfWanted();
}

// The loop that a minor collection spends its time in.
template <bool StartsOnly, bool IsParallel>
[[gnu::noinline]] void CopyWorker::followSome() {
  const KindMap Kinds = theHeap().kinds();
  const Word AddressMask = theHeap().Values.addressMask();
  const Word UsualTag = theHeap().Values.usualTag();
  const kind::Property Concern = Trace.Concern;
  HeaderFinder Headers;
  Slot *Top = Stack.Top;
  Hole Free = Space.hole();
  auto OutOfLine = [&](auto Call) __attribute__((always_inline)) {
    Stack.Top = Top;
    Words += Free.Cursor - Space.hole().Cursor;
    Space.hole().Cursor = Free.Cursor;
    Call();
    Top = Stack.Top;
    Free = Space.hole();
  };

  for (unsigned Fuel = CopyQuantum; Fuel != 0 && Top != Stack.bottom();
       --Fuel) {
    const Slot Referrer = *--Top;
    const Value Held = Referrer.load();
    const Word Address = Held.bits() & AddressMask;
    STILL_ASSERT(isMovable(owningWord(Address), Kinds.ofReferent(Address)),
                 "a slot on the stack refers to a moving object");
    Object Obj = StartsOnly ? Object::startingAt(Address)
                            : Object::headedAt(owningWord(Address));
    if (!StartsOnly && !Headers.contains(Obj)) [[unlikely]]
      if (!(Obj = findObjectAround(Obj)))
        continue;

    const Header H = Obj.header();
    Object Copy = Object::headedAt(Free.Cursor);
    const size_t Size = H.words();
    if (H.isForwarded()) {
      Copy = Object::forwardedTo(H);
    } else if (!isSimple(H) || Size + BlindCopyWords > Free.words() ||
               Top >= Stack.limit()) [[unlikely]] {
      OutOfLine([&] { Copy = moveSlowly(Obj, H); });
    } else if (IsParallel && !claim(Obj, H, Copy)) [[unlikely]] {
      Copy = Object::forwardedTo(Obj.header());
    } else {
      Free.Cursor += Size;
      __builtin_prefetch(Copy.storage() + WriteAheadWords, /*ForWriting=*/1);
      for (size_t I = HeaderWords; I < Size; I += BlindCopyWords) {
        std::memcpy(Copy.storage() + I, Obj.storage() + I,
                    BlindCopyWords * WordBytes);
        __asm__(""); // Keeps the loop from becoming a call.
      }
      Copy.setHeader(H);
      if (!IsParallel)
        Obj.setHeader(Copy.forwardingHeader());
      forEachSimpleField(H, [&](size_t Index) __attribute__((always_inline)) {
        const Word Child = Obj.field(Index).load().bits();
        const BlockKind Kind = Kinds.ofReferent(Child & AddressMask);
        if (isMoving(Kind) && (Child & ~AddressMask) == UsualTag) {
          __builtin_prefetch(wordAt(Child - HeaderBytes), /*ForWriting=*/1);
          *Top++ = Copy.field(Index);
        } else if (has(Kind, Concern)) [[unlikely]] {
          if (!isSettled(Value(Child), Kind))
            OutOfLine([&] { noteField(Copy.field(Index)); });
        }
      });
    }
    Referrer.store(Obj.redirect(Held, Copy));
  }
  OutOfLine([] {});
}

[[gnu::noinline]] void CopyWorker::visitSlowly(Slot Shared, Value Held,
                                               BlockKind Kind, SlotHome Home) {
  if (!theHeap().Values.isReference(Held))
    return;
  const Word Address = theHeap().Values.masked(Held);
  if (isMovable(owningWord(Address), Kind)) {
    // The loop wants a slot that is this worker's alone, so it gets a local
    // copy. No thief can see that: only the older half of a stack is ever given
    // away, and the loop pops the newest entry before it does anything else.
    Word Private = Held.bits();
    Stack.push(Slot(&Private));
    follow();
    // Native code may be writing a slot whose referent is pinned.
    if (Private != Held.bits())
      Shared.storeShared(Value(Private));
  } else if (Kind == BlockKind::YoungLarge) {
    if (const Object Obj = findReferent(Held))
      reachLarge(Obj);
  } else {
    if (Kind == BlockKind::Candidate && Home == SlotHome::Heap)
      CandidateReferrers.push_back(Shared);
    if (isMarking())
      shade(MarkItem::ofReferent(Address, Kind));
  }
}

/// Passes an old object on to the marker, unless that has it already.
void CopyWorker::shade(MarkItem Item) {
  const Heap &H = theHeap();
  const size_t Bit = bitOf(Item.word());
  if (H.Marks.test(Bit) ||
      std::exchange(RecentlyShaded[Bit % RecentlyShaded.size()], Bit) == Bit)
    return;
  if (H.kinds().at(Item.word()) != BlockKind::Large ||
      !H.headOf(Item.word()).Reached.load(std::memory_order_relaxed))
    Shaded.push_back(Item);
}

// The pin is put off, since a chain of ambiguous words would otherwise recurse.
void CopyWorker::noteAmbiguous(Word Bits) {
  const Word Address = theHeap().Values.ambiguousAddress(Bits);
  const Word *Inside = owningWord(Address);
  const BlockKind Kind = theHeap().kinds().at(Inside);
  if (isInNursery(Inside, Kind) || isMoving(Kind)) {
    // Where starts are promised, objects are forwarded in unparsed blocks.
    // Holding has looked up each such word, unless native code has only just
    // written it.
    if (theHeap().Values.startsOnly() && !isLarge(Kind) &&
        theHeap().blockOf(Inside).Starts.load() != Block::Parse::Done)
      return;
    if (const Object Obj = findObject(Address))
      Unpinned.push_back(Obj);
    return;
  }
  // Evacuation could not update the word.
  if (Kind == BlockKind::Candidate)
    expose(Address);
  if (isOld(Kind) && isMarking())
    shade({Inside, MarkItem::Unchecked});
}

/// Takes a slot that is this worker's alone, and for which the stack has room.
[[gnu::noinline]] void CopyWorker::noteField(Slot Field) {
  const Value Held = Field.load();
  const BlockKind Kind = theHeap().kindOfMasked(Held);
  if (!isMovable(owningWord(theHeap().Values.masked(Held)), Kind))
    visitSlowly(Field, Held, Kind, SlotHome::Heap);
  else if (theHeap().Values.isReference(Held))
    *Stack.Top++ = Field;
}

[[gnu::noinline]] Object CopyWorker::moveSlowly(Object Obj, Header H) {
  // A trace in place never has a hole to copy into, so the loop always comes
  // here.
  if (H.has(Header::Stays) || Trace.IsInPlace)
    return keep(Obj, H);
  const size_t Size = occupiedWords(Obj, H);
  const bool GainsHash = H.has(Header::Hashed) && !H.has(Header::HashStored);
  const size_t Needed = Size + GainsHash + needsAlignment(H);
  Word *Room = Space.allocate(Needed, Heap::Taker::Collector);
  if (!Room)
    return keep(Obj, H);
  const Object Copy = needsAlignment(H) ? alignObject(Room, Needed - 1)
                                        : Object::headedAt(Room);
  if (!claim(Obj, H, Copy)) {
    Space.undo(Room, Needed);
    return Object::forwardedTo(Obj.header());
  }
  Words += Needed;
  if (hasUnions(H))
    storeRelaxed(&theHeap().blockOf(Copy).HasUnions, true);
  const Header Moved = H.without(Header::AwaitedKey);
  Copy.setHeader(GainsHash ? Moved.with(Header::HashStored) : Moved);
  std::copy(Obj.storage() + HeaderWords, Obj.storage() + Size,
            Copy.storage() + HeaderWords);
  if (GainsHash)
    storedHash(Copy, H) = hashOfPlace(Obj);
  if (H.has(Header::AwaitedKey))
    wakeEphemerons(Obj);
  scan(Copy, H);
  return Copy;
}

Object CopyWorker::keep(Object Obj, Header H) {
  if (!Trace.IsParallel)
    Obj.setHeader(Obj.forwardingHeader());
  else if (!claim(Obj, H, Obj))
    return Object::forwardedTo(Obj.header());
  Words += occupiedWords(Obj, H);
  Kept.emplace_back(Obj, H.without(Header::AwaitedKey).without(Header::Stays));
  if (H.has(Header::AwaitedKey))
    wakeEphemerons(Obj);
  scan(Obj, H);
  return Obj;
}

// Its scan is put off, since a chain of them would otherwise recurse.
void CopyWorker::reachLarge(Object Obj) {
  std::atomic<bool> &Reached = theHeap().blockOf(Obj).Reached;
  if (!Reached.load(std::memory_order_relaxed) && !Reached.exchange(true))
    Large.push_back(Obj);
}

void CopyWorker::scan(Object Obj, Header H) {
  if (H.isEphemeron())
    Ephemerons.push_back(Obj);
  forEachAmbiguousWord(Obj, H, [&](Word Bits) { noteAmbiguous(Bits); });
  auto Note = [&](Slot Field) {
    const BlockKind Kind = theHeap().kindOfMasked(Field.load());
    if (!has(Kind, Trace.Concern) || isSettled(Field.load(), Kind))
      return;
    Stack.makeRoom();
    noteField(Field);
  };
  if (!hasUnions(H))
    return forEachSlot(Obj, H, Note);
  // Two arms may name one slot, which must not be followed twice.
  OwnVector<Slot> Slots = std::move(UnionSlots);
  forEachSlot(Obj, H, [&](Slot Field) { Slots.push_back(Field); });
  std::ranges::sort(Slots);
  std::for_each(Slots.begin(), std::unique(Slots.begin(), Slots.end()), Note);
  Slots.clear();
  UnionSlots = std::move(Slots);
}

void CopyWorker::scanLarge(Object Obj) {
  const Header H = Obj.header();
  if (H.has(Header::AwaitedKey))
    wakeEphemerons(Obj);
  visitFields(Obj, {});
}

void CopyWorker::wakeEphemerons(Object Key) {
  Trace.Waiting.wake(Key, [&](Object Woken) { Ephemerons.push_back(Woken); });
}

/// Visits fields of an object that stays where it is, as others may be doing.
void CopyWorker::visitFields(Object Obj, Places Within, bool OnlyYoung) {
  const Header H = Obj.header();
  auto IsWanted = [&](Word Bits) {
    return !OnlyYoung ||
           isInNursery(owningWord(theHeap().Values.masked(Value(Bits))));
  };
  auto Visit = [&](Slot Field) __attribute__((always_inline)) {
    if (!OnlyYoung || IsWanted(Field.loadShared().bits()))
      visit(Field, SlotHome::Heap);
  };
  if (H.isEphemeron())
    for (Slot Field : keyAndValueOf(Obj))
      Visit(Field);
  forEachSlot(Obj, H, Visit, Within);
  forEachAmbiguousWord(
      Obj, H,
      [&](Word Bits) {
        if (IsWanted(Bits))
          noteAmbiguous(Bits);
      },
      Within);
}

/// Visits those words of old objects that are reference slots or ambiguous now.
void CopyWorker::visitWords(SlotRange Range) {
  for (Slot At = Range.Begin; At < Range.End;) {
    const bool MayMatter =
        has(theHeap().kindOfMasked(At.loadRacing()), Trace.Concern) &&
        !isInNursery(At);
    const Object Obj = MayMatter ? findObjectAround(At) : Object();
    if (!Obj) {
      At = At + 1;
      continue;
    }
    visitFields(Obj, placesOf({At, Range.End}));
    At = std::max(At + 1, fieldsOf(Obj).End);
  }
}

// A word that was given a reference is still a reference slot, unless it is in
// a union or is ambiguous. Most blocks have neither, and so need no lookup.
[[gnu::always_inline]] inline void CopyWorker::visitLoggedSlot(Slot Logged) {
  const Heap &H = theHeap();
  const Value Held = Logged.loadShared();
  const BlockKind Kind = H.kindOfMasked(Held);
  if (!has(Kind, Trace.Concern) || isSettled(Held, Kind))
    return;
  if (mayHaveUnions(Logged) || mayBeExposed(Logged) || isInNursery(Logged))
    visitWords(SlotRange::counted(Logged, 1));
  else
    visitSlowly(Logged, Held, Kind, SlotHome::Heap);
}

bool CopyWorker::runNextJob() {
  if (!Unpinned.empty()) {
    const Object Obj = Unpinned.back();
    Unpinned.pop_back();
    pin(Obj);
    return true;
  }
  if (!Large.empty()) {
    const Object Obj = Large.back();
    Large.pop_back();
    scanLarge(Obj);
    return true;
  }
  if (Trace.NextJob.load(std::memory_order_relaxed) >= Trace.Jobs.size())
    return false;
  const size_t Index = Trace.NextJob.fetch_add(1, std::memory_order_relaxed);
  if (Index >= Trace.Jobs.size())
    return false;
  std::visit([&](auto Job) { run(Job); }, Trace.Jobs[Index]);
  return true;
}

void CopyWorker::run(job::OneStack Job) {
  Trace.Roots->visitStack(
      Job.Index,
      [&](Slot Root)
          __attribute__((always_inline)) { visit(Root, SlotHome::Root); },
      /*Settle=*/Trace.Roots->Reach == RootSet::Extent::Changed);
}

void CopyWorker::run(job::OtherRoots /*Job*/) {
  Trace.Roots->visitAllButStacks([&](Slot Root) __attribute__((always_inline)) {
    visit(Root, SlotHome::Root);
  });
}

void CopyWorker::run(job::LoggedSlots Job) {
  const std::span<const Slot> Slots = Job.Entries;
  for (size_t I = 0; I < Slots.size(); ++I) {
    // The slots are scattered, and so is what they refer to.
    constexpr size_t Ahead = 8;
    if (I + (2 * Ahead) < Slots.size()) {
      __builtin_prefetch(Slots[I + (2 * Ahead)].storage());
      __builtin_prefetch(
          wordAt(Slots[I + Ahead].loadShared().bits() - HeaderBytes));
    }
    visitLoggedSlot(Slots[I]);
  }
}

void CopyWorker::run(job::LoggedRanges Job) {
  for (SlotRange Range : Job.Entries)
    visitWords(Range);
}

// A dead one must not have others marked, or a cycle of them would never die.
void CopyWorker::run(job::Untracked Job) {
  for (Object Obj : Job.Entries)
    visitFields(Obj, {}, /*OnlyYoung=*/isMarking() && !isMarked(Obj));
}

void CopyWorker::run(job::Referrers Job) {
  const Heap &H = theHeap();
  for (Slot Referrer : Job.Entries) {
    // An object that is itself moving is scanned when it does.
    const BlockKind Kind = H.kinds().at(Referrer);
    if (!H.kinds().covers(addressOf(Referrer) + 1))
      visit(Referrer, SlotHome::Root);
    else if (Kind != BlockKind::Free && !isMoving(Kind) &&
             isMoving(H.kindOfMasked(Referrer.loadShared())))
      visitWords(SlotRange::counted(Referrer, 1));
  }
}

} // namespace stillpoint::gc
