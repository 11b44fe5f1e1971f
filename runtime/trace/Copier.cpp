#include "trace/Copier.h"

#include "diagnostics/Timeline.h"
#include "heap/Lookup.h"

namespace stillpoint::heap {
namespace {

constinit WaitStatistics CopyWaits("copy work");

/// Slots followed between looks at the other workers.
constexpr unsigned CopyQuantum = 128;
constexpr size_t EntriesPerJob = 512;
/// Copying this much takes longer than a spinning thread takes to join, or a
/// sleeping one.
constexpr size_t WordsWorthSharing = 4 * KiB;
constexpr size_t WordsWorthWaking = 96 * KiB;
constexpr size_t WriteAheadWords = 64;
/// Most objects are no larger, and are copied with no loop.
constexpr size_t BlindCopyWords = UnderThreadSanitizer ? 1 : 4;

/// The young object that \p Value refers to, if the trace has not reached it.
Word *findUnreached(Word Value) {
  const Heap &H = theHeap();
  if (!isYoung(H.kinds().ofReferent(H.Values.address(Value))))
    return nullptr;
  Word *Object = findReferent(Value);
  const bool Reached = !Object || (H.kinds().at(Object) == BlockKind::YoungLarge
                                       ? H.blockOf(Object).Reached.load()
                                       : Header::of(Object).isForwarded());
  return Reached ? nullptr : Object;
}

} // namespace

/// Its stack holds slots, of objects that it has copied or kept, which refer to
/// moving objects. No other worker knows of those slots. Workers race only for
/// headers, and never read each other's copies, so that needs no ordering.
class alignas(CacheLineBytes) Copier::Worker {
public:
  Worker(Copier &Owner, unsigned Lane)
      : Owner(Owner), Stack(Owner.Pool, Lane),
        Space(Owner.Old, BlockKind::Old, Heap::Taker::Collector) {}

  /// Updates a slot that others may be updating too.
  [[gnu::always_inline]] void visit(Word *Slot, bool IsInHeap) {
    const Word Value = loadRelaxed(Slot);
    const BlockKind Kind = kindOf(Value);
    if (Kind >= BlockKind::Candidate)
      visitSlowly(Slot, Value, Kind, IsInHeap);
  }

  /// Keeps an object where it is.
  void pin(Word *Object) {
    const BlockKind Kind = theHeap().kinds().at(Object);
    if (Kind == BlockKind::YoungLarge)
      reachLarge(Object);
    else if (Header H = Header::of(Object); isMoving(Kind) && !H.isForwarded())
      keep(Object, H);
  }

  /// Works until nothing is left, and returns true, or until it has copied
  /// \p MostWords.
  bool work(size_t MostWords = SIZE_MAX) {
    while (Words < MostWords) {
      if (!Stack.empty())
        follow();
      else if (!runJob() && !Stack.refill())
        return true;
    }
    return false;
  }

  Copier &Owner;
  WorkStack Stack;
  HoleAllocator Space;
  /// Copied or kept in this trace.
  size_t Words = 0;
  std::vector<std::pair<Word *, Header>> Kept;
  /// Reached, at their new addresses, but not yet looked into.
  std::vector<Word *> Ephemerons;
  std::vector<Word *> Large;
  std::vector<Word *> CandidateReferrers;

private:
  static BlockKind kindOf(Word Value) {
    const Heap &H = theHeap();
    return H.kinds().ofReferent(Value & H.Values.addressMask());
  }

  void follow() {
    if (theHeap().Values.startsOnly())
      Owner.IsShared ? followSome<true, true>() : followSome<true, false>();
    else
      Owner.IsShared ? followSome<false, true>() : followSome<false, false>();
    if (Owner.IsShared)
      Stack.shareIfWanted();
  }

  template <bool StartsOnly, bool Shared> void followSome();
  void visitSlowly(Word *Slot, Word Value, BlockKind Kind, bool IsInHeap);
  void noteField(Word *Slot);
  Word *moveSlowly(Word *Object, Header H);
  bool claim(Word *Object, Header H, const Word *Copy) const;
  Word *keep(Word *Object, Header H);
  void reachLarge(Word *Object);
  void scan(Word *Object, Header H);
  void wakeEphemerons(Word *Key);
  bool runJob();
  void visitWords(std::span<Word> Range);

  /// Empty, and kept for its memory.
  std::vector<Word *> UnionSlots;
};

// The loop that a minor collection spends its time in.
template <bool StartsOnly, bool Shared>
[[gnu::noinline]] void Copier::Worker::followSome() {
  const KindMap Kinds = theHeap().kinds();
  const Word AddressMask = theHeap().Values.addressMask();
  const Word UsualTag = theHeap().Values.usualTag();
  HeaderFinder Headers;
  Word *Top = Stack.Top;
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
    Word *Slot = wordAt(*--Top);
    const Word Value = *Slot;
    Word *Object = StartsOnly ? wordAt(Value & AddressMask) - 1
                              : owningWord(Value & AddressMask);
    if (!StartsOnly && !Headers.contains(Object)) [[unlikely]]
      if (!(Object = findObjectAround(Object)))
        continue;

    Header H = Header::of(Object);
    Word *Copy = Free.Cursor;
    const size_t Size = H.words();
    if (H.isForwarded()) {
      Copy = H.copy();
    } else if (!H.isSimple() || Size + BlindCopyWords > Free.words() ||
               Top >= Stack.limit()) [[unlikely]] {
      OutOfLine([&] { Copy = moveSlowly(Object, H); });
    } else if (Shared && !claim(Object, H, Copy)) [[unlikely]] {
      Copy = Header::of(Object).copy();
    } else {
      Free.Cursor += Size;
      __builtin_prefetch(Copy + WriteAheadWords, /*ForWriting=*/1);
      for (size_t I = 1; I < Size; I += BlindCopyWords) {
        std::memcpy(Copy + I, Object + I, BlindCopyWords * WordBytes);
        __asm__(""); // Keeps the loop from becoming a call.
      }
      *Copy = H.bits();
      if (!Shared)
        *Object = addressOf(Copy);
      H.forEachSimpleField([&](size_t Field) __attribute__((always_inline)) {
        const Word Child = Object[Field];
        const BlockKind Kind = Kinds.ofReferent(Child & AddressMask);
        if (isMoving(Kind) && (Child & ~AddressMask) == UsualTag) {
          __builtin_prefetch(wordAt(Child - WordBytes), /*ForWriting=*/1);
          *Top++ = addressOf(Copy + Field);
        } else if (Kind >= BlockKind::Candidate) [[unlikely]] {
          OutOfLine([&] { noteField(Copy + Field); });
        }
      });
    }
    *Slot = Value + (addressOf(Copy) - addressOf(Object));
  }
  OutOfLine([] {});
}

[[gnu::always_inline]] inline bool
Copier::Worker::claim(Word *Object, Header H, const Word *Copy) const {
  Word Expected = H.bits();
  return __atomic_compare_exchange_n(Object, &Expected, addressOf(Copy), false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

[[gnu::noinline]] void Copier::Worker::visitSlowly(Word *Slot, Word Value,
                                                   BlockKind Kind,
                                                   bool IsInHeap) {
  if (!theHeap().Values.isReference(Value))
    return;
  if (isMoving(Kind)) {
    // The loop takes this first, and so cannot give it away.
    Stack.push(addressOf(&Value));
    follow();
    storeRelaxed(Slot, Value);
  } else if (Kind == BlockKind::YoungLarge) {
    if (Word *Object = findReferent(Value))
      reachLarge(Object);
  } else if (IsInHeap) {
    CandidateReferrers.push_back(Slot);
  }
}

/// For a slot that is this worker's alone.
[[gnu::noinline]] void Copier::Worker::noteField(Word *Slot) {
  const BlockKind Kind = kindOf(*Slot);
  if (!isMoving(Kind)) {
    visitSlowly(Slot, *Slot, Kind, /*IsInHeap=*/true);
  } else if (theHeap().Values.isReference(*Slot)) {
    *Stack.Top++ = addressOf(Slot);
  }
}

[[gnu::noinline]] Word *Copier::Worker::moveSlowly(Word *Object, Header H) {
  const size_t Size = occupiedWords(Object, H);
  const bool GainsHash = H.has(Header::Hashed) && !H.has(Header::HashStored);
  const size_t Needed = Size + GainsHash + needsAlignment(H);
  Word *Place = Space.allocate(Needed);
  if (!Place)
    return keep(Object, H);
  Word *Copy = needsAlignment(H) ? alignObject(Place, Needed - 1) : Place;
  if (!claim(Object, H, Copy)) {
    Space.undo(Place, Needed);
    return Header::of(Object).copy();
  }
  Words += Needed;
  *Copy = (H.bits() & ~Word{Header::AwaitedKey}) |
          (GainsHash ? Word{Header::HashStored} : 0);
  std::copy(Object + 1, Object + Size, Copy + 1);
  if (GainsHash)
    Copy[Size] = hashOfPlace(Object);
  if (H.has(Header::AwaitedKey))
    wakeEphemerons(Object);
  scan(Copy, H);
  return Copy;
}

Word *Copier::Worker::keep(Word *Object, Header H) {
  if (!claim(Object, H, Object))
    return Header::of(Object).copy();
  Words += occupiedWords(Object, H);
  Kept.emplace_back(Object, Header(H.bits() & ~Word{Header::AwaitedKey}));
  if (H.has(Header::AwaitedKey))
    wakeEphemerons(Object);
  scan(Object, H);
  return Object;
}

// Its scan is put off, since a chain of them would otherwise recurse.
void Copier::Worker::reachLarge(Word *Object) {
  std::atomic<bool> &Reached = theHeap().blockOf(Object).Reached;
  if (!Reached.load(std::memory_order_relaxed) && !Reached.exchange(true))
    Large.push_back(Object);
}

void Copier::Worker::scan(Word *Object, Header H) {
  if (H.has(Header::Ephemeron))
    Ephemerons.push_back(Object);
  auto Note = [&](Word *Slot) {
    if (kindOf(*Slot) < BlockKind::Candidate)
      return;
    Stack.makeRoom();
    noteField(Slot);
  };
  if (!hasUnions(H))
    return forEachSlot(Object, H, Note);
  // Two arms may name one slot, which must not be followed twice.
  std::vector<Word *> Slots = std::move(UnionSlots);
  forEachSlot(Object, H, [&](Word *Slot) { Slots.push_back(Slot); });
  std::ranges::sort(Slots);
  std::for_each(Slots.begin(), std::unique(Slots.begin(), Slots.end()), Note);
  Slots.clear();
  UnionSlots = std::move(Slots);
}

void Copier::Worker::wakeEphemerons(Word *Key) {
  auto [First, Last] = Owner.Waiting.equal_range(Key);
  for (auto Each = First; Each != Last; ++Each)
    Ephemerons.push_back(Each->second);
  Owner.Waiting.erase(First, Last);
}

/// Visits those words of old objects that are reference slots now.
void Copier::Worker::visitWords(std::span<Word> Range) {
  const Word *End = std::to_address(Range.end());
  for (Word *At = Range.data(); At < End; ++At) {
    if (kindOf(loadRelaxed(At)) < BlockKind::Candidate)
      continue;
    Word *Object = findObjectAround(At);
    if (!Object)
      continue;
    const Header H = Header::of(Object);
    auto Visit = [&](Word *Slot) { visit(Slot, /*IsInHeap=*/true); };
    if (H.has(Header::Ephemeron))
      for (size_t Field : {EphemeronKey, EphemeronValue})
        Visit(Object + Field);
    forEachSlot(Object, H, Visit, {addressOf(At), addressOf(End)});
    At = std::max(At, Object + objectWords(Object) - 1);
  }
}

bool Copier::Worker::runJob() {
  if (!Large.empty()) {
    Word *Object = Large.back();
    Large.pop_back();
    const Header H = Header::of(Object);
    if (H.has(Header::AwaitedKey)) {
      *Object &= ~Word{Header::AwaitedKey};
      wakeEphemerons(Object);
    }
    forEachSlot(Object, H, [&](Word *Slot) { visit(Slot, true); });
    return true;
  }
  if (Owner.NextJob.load(std::memory_order_relaxed) >= Owner.Jobs.size())
    return false;
  const size_t Index = Owner.NextJob.fetch_add(1, std::memory_order_relaxed);
  if (Index >= Owner.Jobs.size())
    return false;

  const Heap &H = theHeap();
  const auto [What, Count, Entries] = Owner.Jobs[Index];
  const auto *Slots = static_cast<Word *const *>(Entries);
  auto VisitRoot = [&](Word *Slot)
                       __attribute__((always_inline)) { visit(Slot, false); };
  switch (What) {
  case Job::OneStack:
    Owner.Roots->visitStack(Count, VisitRoot,
                            Owner.Roots->Reach == RootSet::Extent::Changed);
    break;
  case Job::OtherRoots:
    Owner.Roots->visitAllButStacks(VisitRoot);
    break;
  case Job::Slots:
    for (size_t I = 0; I < Count; ++I) {
      // The slots are scattered, and so is what they refer to.
      constexpr size_t Ahead = 8;
      if (I + (2 * Ahead) < Count) {
        __builtin_prefetch(Slots[I + (2 * Ahead)]);
        __builtin_prefetch(wordAt(loadRelaxed(Slots[I + Ahead]) - WordBytes));
      }
      if (!Owner.HasUntypedWords || !H.Untyped.test(bitOf(Slots[I])))
        visit(Slots[I], /*IsInHeap=*/true);
    }
    break;
  case Job::Ranges:
    for (size_t I = 0; I < Count; ++I)
      visitWords(static_cast<const std::span<Word> *>(Entries)[I]);
    break;
  case Job::Referrers:
    for (Word *Slot : std::span(Slots, Count)) {
      // An object that is itself moving is scanned when it does.
      const BlockKind Kind = H.kinds().at(Slot);
      if (!H.kinds().covers(addressOf(Slot) + 1))
        VisitRoot(Slot);
      else if (Kind != BlockKind::Free && !isMoving(Kind) &&
               isMoving(kindOf(loadRelaxed(Slot))))
        visitWords({Slot, 1});
    }
    break;
  }
  return true;
}

Copier::Copier(Nursery &Young, OldSpace &Old, Candidates &Sparse,
               unsigned WorkerCount)
    : Young(Young), Old(Old), Sparse(Sparse), Pool(WorkerCount),
      Workers(WorkerCount) {
  Workers.front() = std::make_unique<Worker>(*this, 0);
}

Copier::~Copier() = default;

template <typename T>
void Copier::addJobs(Job::Kind What, const std::vector<T> &List) {
  for (size_t I = 0; I < List.size(); I += EntriesPerJob)
    Jobs.push_back({What, std::min(EntriesPerJob, List.size() - I), &List[I]});
}

void Copier::trace(StoppedWorld &World, const RootSet &From) {
  Roots = &From;
  for (size_t I = 0; I < From.Stacks.size(); ++I)
    Jobs.push_back({Job::OneStack, I, nullptr});
  Jobs.push_back({Job::OtherRoots, 0, nullptr});
  NextJob.store(0, std::memory_order_relaxed);

  Worker &Leader = *Workers.front();
  for (Word *Object : From.Pinned)
    Leader.pin(Object);

  const size_t Worthwhile = World.parkedThreads() != 0 && spinningPays()
                                ? WordsWorthSharing
                                : WordsWorthWaking;
  size_t Alone = LastWords >= 2 * Worthwhile ? 0 : Worthwhile;
  if (Workers.size() == 1 || SerialTraces != 0)
    Alone = SIZE_MAX;
  SerialTraces -= SerialTraces != 0;
  if (!Leader.work(Alone))
    traceInParallel(World);
  Jobs.clear();
}

void Copier::traceInParallel(StoppedWorld &World) {
  const size_t Before = Workers.front()->Words;
  IsShared = true;
  World.runParallel(Workers.size(), [&](unsigned Lane) {
    TimelineSpan Span("copy");
    if (!Workers[Lane])
      Workers[Lane] = std::make_unique<Worker>(*this, Lane);
    Pool.join();
    if (Lane == 0)
      World.recruit();
    do
      Workers[Lane]->work();
    while (Pool.awaitWork(CopyWaits));
  });
  IsShared = false;

  // A list cannot be shared, and then the atomic operations are a dead loss.
  size_t Total = 0;
  size_t Largest = 0;
  for (const std::unique_ptr<Worker> &Each : Workers)
    if (Each) {
      const size_t Share = Each->Words - (Each == Workers.front() ? Before : 0);
      Total += Share;
      Largest = std::max(Largest, Share);
    }
  constexpr unsigned LongestPenalty = 15;
  SerialPenalty = Largest <= Total / 8 * 7
                      ? 0
                      : std::min((2 * SerialPenalty) + 1, LongestPenalty);
  SerialTraces = SerialPenalty / 2;
}

// Each ephemeron is looked at when it is reached and when its key is, so a
// chain of them takes linear time.
void Copier::settleEphemerons() {
  Worker &Leader = *Workers.front();
  for (const std::unique_ptr<Worker> &Each : std::span(Workers).subspan(1))
    for (; Each && !Each->Ephemerons.empty(); Each->Ephemerons.pop_back())
      Leader.Ephemerons.push_back(Each->Ephemerons.back());
  for (Leader.work(); !Leader.Ephemerons.empty(); Leader.work()) {
    Word *Ephemeron = Leader.Ephemerons.back();
    Leader.Ephemerons.pop_back();
    if (Word *Key = findUnreached(Ephemeron[EphemeronKey])) {
      *Key |= Header::AwaitedKey;
      Waiting.emplace(Key, Ephemeron);
    } else {
      Leader.visit(Ephemeron + EphemeronKey, /*IsInHeap=*/true);
      Leader.visit(Ephemeron + EphemeronValue, /*IsInHeap=*/true);
    }
  }
}

size_t Copier::finish() {
  size_t Words = 0;
  for (const std::unique_ptr<Worker> &Each : Workers) {
    if (!Each)
      continue;
    Words += std::exchange(Each->Words, 0);
    Each->Space.close();
    for (auto [Object, H] : Each->Kept) {
      *Object = H.bits();
      Young.retain(Object, occupiedWords(Object, H));
    }
    Each->Kept.clear();
    Sparse.record(Each->CandidateReferrers);
  }
  return Words * WordBytes;
}

size_t Copier::collectNursery(StoppedWorld &World, const RootSet &From,
                              std::span<WriteLog *const> Logs,
                              Finalizers &Final) {
  HasUntypedWords = false;
  for (const WriteLog *Log : Logs) {
    addJobs(Job::Slots, Log->Slots);
    addJobs(Job::Ranges, Log->Ranges);
    HasUntypedWords |= !Log->Ranges.empty();
  }
  trace(World, From);
  settleEphemerons();
  Final.decideRecent([](Word Value) { return findUnreached(Value) != nullptr; },
                     [&](Word *Slot) { Workers.front()->visit(Slot, false); });
  settleEphemerons();
  if (!Waiting.empty())
    for (auto [Key, Ephemeron] : std::exchange(Waiting, {}))
      Ephemeron[EphemeronKey] = Ephemeron[EphemeronValue] = 0;

  const size_t Bytes = finish();
  LastWords = Bytes / WordBytes;
  return Bytes + Young.finishTrace();
}

size_t Copier::evacuate(StoppedWorld &World, const RootSet &From,
                        const Candidates::Group &Group) {
  const Heap &H = theHeap();
  for (uint32_t Index : Group.Blocks)
    H.setKind(Index, BlockKind::Evacuating);
  addJobs(Job::Referrers, Group.Referrers);
  trace(World, From);
  settleEphemerons();
  for (uint32_t Index : Group.Blocks)
    Old.vacate(Index);
  const size_t Bytes = finish();
  for (uint32_t Index : Group.Blocks)
    Young.finishEvacuated(Index);
  return Bytes;
}

} // namespace stillpoint::heap
