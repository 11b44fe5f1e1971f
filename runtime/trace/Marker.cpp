#include "trace/Marker.h"

#include "diagnostics/Timeline.h"
#include "heap/Lookup.h"

namespace stillpoint::heap {
namespace {

constinit WaitStatistics MarkWaits("mark work");

/// Marked between looks at the clock and the other threads.
constexpr size_t MarkQuantumWords = 1024;
/// A large object is scanned this much at a time.
constexpr size_t ChunkWords = 128;
/// Objects are fetched this many ahead of their scan.
constexpr unsigned PrefetchDepth = 16;
/// Within so much of a block, the processor fetches ahead by itself.
constexpr size_t NearBytes = 512;
/// A smaller slice is over before another thread has woken.
constexpr size_t BytesWorthHelp = 512 * KiB;

} // namespace

class alignas(CacheLineBytes) Marker::Worker {
public:
  Worker(Marker &Owner, unsigned Lane)
      : Owner(Owner), Stack(Owner.Pool, Lane) {}

  /// Does a quantum of work. Returns false if there was none.
  bool step(bool Shared) {
    if (Stack.empty() && !Stack.refill())
      return false;
    // Each log brings a packet, however small, and marking must outrun them.
    size_t Items = 0;
    do {
      Items += Stack.Top - Stack.bottom();
      if (theHeap().Values.startsOnly())
        Shared ? markSome<true, true>() : markSome<true, false>();
      else
        Shared ? markSome<false, true>() : markSome<false, false>();
    } while (Items + Words < MarkQuantumWords && Stack.empty() &&
             Stack.refill());
    Owner.MarkedWords.fetch_add(std::exchange(Words, 0),
                                std::memory_order_relaxed);
    return true;
  }

  /// \p Slot is null unless it is in the heap.
  [[gnu::always_inline]] void shade(Word Value, Word *Slot,
                                    ItemTag Trust = Promised) {
    const Heap &H = theHeap();
    const Word Address = H.Values.address(Value);
    const BlockKind Kind = H.kinds().ofReferent(Address);
    if (!isOld(Kind))
      return;
    if (Kind == BlockKind::Candidate && Slot)
      CandidateReferrers.push_back(Slot);
    // A fixed object may be newer than the last pause, and so be in no bitmap.
    if (Kind == BlockKind::Large || Kind == BlockKind::Fixed)
      Trust = Unchecked;
    __builtin_prefetch(owningWord(Address));
    Stack.push(addressOf(owningWord(Address)) | Trust);
  }

  [[gnu::noinline]] void shadeOutOfLine(Word Value, Word *Slot) {
    shade(Value, Slot);
  }

  void keepEphemeron(Word *Ephemeron) {
    for (size_t Field : {EphemeronKey, EphemeronValue})
      shade(Ephemeron[Field], Ephemeron + Field);
  }

  Marker &Owner;
  WorkStack Stack;
  std::vector<Word *> CandidateReferrers;
  /// Ephemerons marked before their keys, most of which will be marked anyway.
  std::deque<Word *> Deferred;
  size_t RawWords = 0;

private:
  template <bool Shared> static void setMarks(size_t Bit, size_t Count) {
    Bitmap::forEachCell(Bit, Bit + Count, [](size_t First, uint64_t Mask) {
      addMarks<Shared>(theHeap().Marks.cell(First), Mask);
    });
  }
  /// Two workers may both scan an object, which does no harm.
  template <bool Shared> static void addMarks(uint64_t *Cell, uint64_t Mask) {
    if (Shared)
      __atomic_fetch_or(Cell, Mask, __ATOMIC_RELAXED);
    else
      storeRelaxed(Cell, *Cell | Mask); // The barrier may be reading it.
  }

  template <bool StartsOnly, bool Shared> void markSome();
  void takeFetched(unsigned Count);
  size_t markSlowly(Word Item);
  size_t scanChunk(Word *Object, Word *From);
  void scan(Word *Object, Header H, Extent Within = {});

  size_t Words = 0;
  /// A ring, with zero in its free places.
  std::array<Word, PrefetchDepth> Fetching{};
  size_t NextFetch = 0;
};

// The loop that a major collection spends its time in. Among near objects it
// goes depth first, which is the order that objects were copied or made in. A
// far object is prefetched, and waits its turn in a short queue.
template <bool StartsOnly, bool Shared>
[[gnu::noinline]] void Marker::Worker::markSome() {
  const Bitmap Marks = theHeap().Marks;
  HeaderFinder Headers;
  const Word TagMask = ~theHeap().Values.addressMask();
  const Word UsualTag = theHeap().Values.usualTag();
  size_t Marked = 0;
  Word *Top = Stack.Top;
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
    const Word Item = *--Top;
    const size_t Bit = Item / WordBytes;
    uint64_t *Cell = Marks.cell(Bit);
    if (Marks.test(Bit))
      continue;
    Word *Object = wordAt(Item);
    Header H(0);
    if ((Item & ItemTagMask) != Promised || Top >= Stack.limit() ||
        (!StartsOnly && !Headers.contains(Object)) ||
        !(H = Header::of(Object)).isSimple()) [[unlikely]] {
      OutOfLine([&] { Marked += markSlowly(Item); });
      continue;
    }

    const size_t Size = H.words();
    const size_t Offset = Bit % Bitmap::CellBits;
    const uint64_t Ones = (uint64_t{1} << Size) - 1;
    addMarks<Shared>(Cell, Ones << Offset);
    if (Offset + Size > Bitmap::CellBits) [[unlikely]]
      addMarks<Shared>(Cell + 1, Ones >> (Bitmap::CellBits - Offset));
    Marked += Size;
    H.forEachSimpleField([&](size_t Field) __attribute__((always_inline)) {
      Word *Slot = Object + Field;
      const Word Child = loadRacing(Slot) - UsualTag;
      const Word Inside =
          StartsOnly ? Child - WordBytes : addressOf(owningWord(Child));
      if ((((Inside ^ Item) & -NearBytes) | (Child & TagMask)) == 0) {
        *Top++ = Inside;
        return;
      }
      const BlockKind Kind =
          theHeap().kinds().ofReferent((Child + UsualTag) & ~TagMask);
      if (Kind == BlockKind::Old && (Child & TagMask) == 0) {
        __builtin_prefetch(wordAt(Inside));
        __builtin_prefetch(Marks.cell(Inside / WordBytes));
        *Top = std::exchange(Fetching[NextFetch++ % PrefetchDepth], Inside);
        Top += *Top != 0;
      } else if (isOld(Kind)) [[unlikely]] {
        OutOfLine([&] { shadeOutOfLine(Child + UsualTag, Slot); });
      }
    });
  }
  OutOfLine([&] { takeFetched(PrefetchDepth); });
  Words += Marked;
}

/// Moves the oldest few objects from the queue to the stack.
[[gnu::noinline]] void Marker::Worker::takeFetched(unsigned Count) {
  for (unsigned I = 0; I < PrefetchDepth && Count != 0; ++I)
    if (Word Item = std::exchange(Fetching[NextFetch++ % PrefetchDepth], 0)) {
      Stack.push(Item);
      --Count;
    }
}

/// Returns the words that it has dealt with.
[[gnu::noinline]] size_t Marker::Worker::markSlowly(Word Item) {
  const Heap &Memory = theHeap();
  Word *Inside = wordAt(Item & ~Word{ItemTagMask});
  if ((Item & ItemTagMask) == Resumed)
    return scanChunk(largeObjectAround(Inside), Inside);

  Word *Object = (Item & ItemTagMask) == Promised && Memory.Values.startsOnly()
                     ? Inside
                     : findObjectAround(Inside);
  if (!Object || isMarked(Object))
    return 0;
  const Header H = Header::of(Object);
  const bool IsLarge = Memory.kinds().at(Object) == BlockKind::Large;
  const size_t Size = IsLarge ? 0 : occupiedWords(Object, H);
  if (!IsLarge)
    setMarks<true>(bitOf(Object), Size);
  else if (Memory.blockOf(Object).Reached.exchange(true))
    return 0;
  if (H.has(Header::AwaitedKey))
    Owner.Waiting.wake(Object, [&](Word *Woken) { keepEphemeron(Woken); });
  if (!mayHoldReferences(H) && !H.has(Header::Ephemeron)) {
    const size_t Whole = IsLarge ? Memory.blockOf(Object).Words : Size;
    RawWords += Whole >= ChunkWords ? Whole : 0;
    return Whole;
  }
  if (IsLarge)
    return scanChunk(Object, Object);
  if (H.has(Header::Ephemeron)) {
    if (isUnmarked(Object[EphemeronKey]))
      Deferred.push_back(Object);
    else
      keepEphemeron(Object);
  }
  scan(Object, H);
  return Size;
}

// The chunks form a binomial tree, so that a thief takes half of what is left:
// the one at an offset stands for as many words as that offset's lowest bit.
size_t Marker::Worker::scanChunk(Word *Object, Word *From) {
  const Header H = Header::of(Object);
  const size_t Size = theHeap().blockOf(Object).Words;
  const size_t Offset = From - Object;
  const size_t Span = Offset == 0 ? std::bit_ceil(Size) : Offset & -Offset;
  for (size_t Half = Span / 2; Half >= ChunkWords; Half /= 2)
    if (Offset + Half < Size)
      Stack.push(addressOf(From + Half) | Resumed);
  const size_t Count = std::min(ChunkWords, Size - Offset);
  scan(Object, H, {addressOf(From), addressOf(From + Count)});
  return Count;
}

void Marker::Worker::scan(Word *Object, Header H, Extent Within) {
  const KindMap Kinds = theHeap().kinds();
  const Word AddressMask = theHeap().Values.addressMask();
  // A union's payload may not agree with the tag that was read before it.
  const ItemTag Trust = hasUnions(H) ? Unchecked : Promised;
  forEachSlot(
      Object, H,
      [&](Word *Slot) __attribute__((always_inline)) {
        const Word Value = loadRacing(Slot);
        if (!isOld(Kinds.ofReferent(Value & AddressMask)))
          return;
        // A copy of bytes may be half way through the word. Its old value is
        // then in a log.
        std::atomic_thread_fence(std::memory_order_acquire);
        if (!theHeap().Untyped.test(bitOf(Slot)))
          shade(Value, Slot, Trust);
      },
      Within);
}

Marker::Marker(Candidates &Sparse, unsigned WorkerCount)
    : Sparse(Sparse), Pool(WorkerCount), Workers(WorkerCount) {
  Workers.front() = std::make_unique<Worker>(*this, 0);
}

Marker::~Marker() = default;

void Marker::shade(Word *Slot) { Workers.front()->shade(*Slot, nullptr); }

void Marker::begin(const RootSet &Roots) {
  MarkedWords.store(0, std::memory_order_relaxed);
  for (const std::unique_ptr<Worker> &Each : Workers)
    if (Each)
      Each->RawWords = 0;
  Worker &Leader = *Workers.front();
  for (Word *Object : Roots.Pinned)
    Leader.Stack.push(addressOf(Object) | Unchecked);
  const KindMap Kinds = theHeap().kinds();
  const Word AddressMask = theHeap().Values.addressMask();
  // The frames of a recursion mostly hold the same few references.
  std::array<Word, 64> Recent{};
  Roots.visitAll(
      [=, &Leader, &Recent](Word *Slot) __attribute__((always_inline)) {
        const Word Value = *Slot;
        if (Kinds.ofReferent(Value & AddressMask) != BlockKind::Free &&
            std::exchange(Recent[Value / WordBytes % Recent.size()], Value) !=
                Value)
          Leader.shadeOutOfLine(Value, nullptr);
      });
}

void Marker::absorb(WriteLog &Log) {
  Worker &Leader = *Workers.front();
  for (WorkPool::Packet &Work : Log.Snapshot)
    Leader.Stack.adopt(std::move(Work));

  // A store to a union's tag alone hides a reference without overwriting it.
  for (std::span<Word> Range : Log.Ranges) {
    const Word *End = std::to_address(Range.end());
    for (Word *At = Range.data(); At < End;) {
      Word *Object = findObjectAround(At);
      if (!Object)
        break;
      if (const Header H = Header::of(Object); hasUnions(H))
        forEachPart(Object, H.layout(), {addressOf(At), addressOf(End)},
                    [&](Word Part, const StillLayout &Layout) {
                      for (Word Value :
                           std::span(wordAt(Part), Layout.size / WordBytes))
                        Leader.shade(Value, nullptr, Unchecked);
                    });
      At = std::max(At + 1, Object + objectWords(Object));
    }
  }
}

void Marker::markSlice(StoppedWorld &World, size_t Bytes, uint64_t Deadline) {
  auto MayGoOn = [&] {
    return markedBytes() < Bytes && os::isBefore(Deadline);
  };
  // Help is called only for a job that has lasted a while.
  const size_t Alone = Workers.size() == 1 ? SIZE_MAX
                       : World.parkedThreads() != 0 && spinningPays()
                           ? markedBytes() + (BytesWorthHelp / 32)
                           : markedBytes() + BytesWorthHelp;
  do {
    if (!Workers.front()->step(/*Shared=*/false) || !MayGoOn())
      return;
  } while (markedBytes() < Alone);

  World.runParallel(Workers.size(), [&](unsigned Lane) {
    TimelineSpan Span("mark");
    if (!Workers[Lane])
      Workers[Lane] = std::make_unique<Worker>(*this, Lane);
    Worker &Self = *Workers[Lane];
    Pool.join();
    if (Lane == 0)
      World.recruit();
    while (MayGoOn()) {
      if (Self.step(/*Shared=*/true))
        Self.Stack.shareIfWanted();
      else if (!Pool.awaitWork(MarkWaits))
        return;
    }
    Self.Stack.spillAll();
    Pool.leaveEarly();
  });
  Pool.reset();
}

void Marker::markConcurrently(uint64_t Deadline) {
  // No pause can overlap this, so the leader's worker is free.
  Worker &Self = *Workers.front();
  while (!Thread::current().stopRequested() && Self.step(/*Shared=*/false) &&
         os::isBefore(Deadline)) {
  }
  Self.Stack.spillAll();
}

bool Marker::hasDeferredEphemerons() const {
  return std::ranges::any_of(Workers, [](const std::unique_ptr<Worker> &Each) {
    return Each && !Each->Deferred.empty();
  });
}

void Marker::retrySomeEphemerons() {
  size_t Batch = 256;
  for (const std::unique_ptr<Worker> &Each : Workers)
    for (; Each && !Each->Deferred.empty() && Batch != 0; --Batch) {
      Word *Ephemeron = Each->Deferred.front();
      Each->Deferred.pop_front();
      if (isUnmarked(Ephemeron[EphemeronKey]))
        Waiting.add(Ephemeron);
      else
        Workers.front()->keepEphemeron(Ephemeron);
    }
}

size_t Marker::rawBytes() const {
  size_t Words = 0;
  for (const std::unique_ptr<Worker> &Each : Workers)
    Words += Each ? Each->RawWords : 0;
  return Words * WordBytes;
}

void Marker::flush() {
  Workers.front()->Stack.spillAll();
  for (const std::unique_ptr<Worker> &Each : Workers)
    if (Each)
      Sparse.record(Each->CandidateReferrers);
}

} // namespace stillpoint::heap
