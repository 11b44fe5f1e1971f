#include "trace/Copier.h"

#include "diagnostics/Ledger.h"
#include "heap/CycleStage.h"
#include "heap/Exposure.h"
#include "heap/Lookup.h"
#include "trace/Holding.h"

namespace stillpoint::gc {
namespace {

using SlotHome = CopyWorker::SlotHome;

constinit WaitStatistics CopyWaits("copy work");

constexpr size_t EntriesPerJob = 512;
/// Copying this much takes longer than a spinning thread takes to join, or a
/// sleeping one.
constexpr size_t WordsWorthSharing = 4 * KiB;
constexpr size_t WordsWorthWaking = 96 * KiB;

/// Whether \p Held refers to a young object that the trace has not reached.
bool isUnreached(Value Held) {
  const Heap &H = theHeap();
  if (!isInNursery(owningWord(H.Values.address(Held))))
    return false;
  const Object Obj = findReferent(Held);
  return Obj && !(H.kinds().at(Obj) == BlockKind::YoungLarge
                      ? H.blockOf(Obj).Reached.load()
                      : Obj.header().isForwarded());
}

} // namespace

Copier::Copier(Nursery &TheNursery, OldSpace &Old, CandidateSet &Candidates,
               unsigned WorkerCount)
    : TheNursery(TheNursery), Candidates(Candidates), Trace(Old, WorkerCount),
      Workers(Trace, WorkerCount) {}

template <typename Job, typename Entry>
void Copier::addJobs(const OwnVector<Entry> &List) {
  for (size_t I = 0; I < List.size(); I += EntriesPerJob)
    Trace.Jobs.push_back(
        Job{{&List[I], std::min(EntriesPerJob, List.size() - I)}});
}

void Copier::trace(StoppedWorld &World, const RootSet &Roots) {
  TheNursery.permitOverreads();
  Trace.Roots = &Roots;
  for (size_t I = 0; I < Roots.Stacks.size(); ++I)
    Trace.Jobs.emplace_back(job::OneStack{I});
  Trace.Jobs.emplace_back(job::OtherRoots{});
  Trace.NextJob.store(0, std::memory_order_relaxed);

  // Pinning follows no reference, so it all comes before anything moves.
  for (Object Obj : Roots.Pinned)
    Workers.leader().pin(Obj);

  const size_t Worthwhile =
      World.parkedThreads() != 0 && World.hasCoreForEachThread()
          ? WordsWorthSharing
          : WordsWorthWaking;
  size_t Alone = LastWords >= 2 * Worthwhile ? 0 : Worthwhile;
  if (Workers.hasOnlyLeader() || SerialTraces != 0)
    Alone = SIZE_MAX;
  SerialTraces -= SerialTraces != 0;
  if (!Workers.leader().work(Alone))
    traceInParallel(World);
  Trace.Jobs.clear();
}

void Copier::traceInParallel(StoppedWorld &World) {
  const size_t Before = Workers.leader().Words;
  Trace.IsParallel = true;
  Workers.runInParallel(World, "copy", [&](CopyWorker &Self) {
    do
      Self.work();
    while (Trace.Pool.awaitWork(CopyWaits));
  });
  Trace.IsParallel = false;

  // A list cannot be shared, and then the atomic operations are a dead loss.
  size_t Total = 0;
  size_t Largest = 0;
  Workers.forEach([&](const CopyWorker &Each) {
    const size_t Share = Each.Words - (&Each == &Workers.leader() ? Before : 0);
    Total += Share;
    Largest = std::max(Largest, Share);
  });
  constexpr unsigned LongestPenalty = 15;
  SerialPenalty = Largest <= Total / 8 * 7
                      ? 0
                      : std::min((2 * SerialPenalty) + 1, LongestPenalty);
  SerialTraces = SerialPenalty / 2;
}

/// Traces on, alone, until each ephemeron is either kept or waiting for its
/// key.
void Copier::settleEphemerons() {
  CopyWorker &Leader = Workers.leader();
  Workers.forEach([&](CopyWorker &Each) {
    for (; &Each != &Leader && !Each.Ephemerons.empty();
         Each.Ephemerons.pop_back())
      Leader.Ephemerons.push_back(Each.Ephemerons.back());
  });
  for (Leader.work(); !Leader.Ephemerons.empty(); Leader.work()) {
    const Object Ephemeron = Leader.Ephemerons.back();
    Leader.Ephemerons.pop_back();
    if (isUnreached(keyOf(Ephemeron).load()))
      Trace.Waiting.add(Ephemeron);
    else
      for (Slot Field : keyAndValueOf(Ephemeron))
        Leader.visit(Field, SlotHome::Heap);
  }
}

Copier::Survivors Copier::finish(bool CountsExposed) {
  STILL_ASSERT(!Trace.Pool.hasPackets() && Trace.Waiting.empty(),
               "the trace must have run to its end");
  size_t Words = 0;
  size_t CopiedWords = 0;
  Workers.forEach([&](CopyWorker &Each) {
    Words += std::exchange(Each.Words, 0);
    CopiedWords += Each.close();
    for (auto [Obj, H] : Each.Kept) {
      Obj.setHeader(H);
      const size_t Size = occupiedWords(Obj, H);
      TheNursery.retain(Obj, Size);
      ExposedWords += CountsExposed && isExposed(Obj, Size) ? Size : 0;
    }
    Each.Kept.clear();
    Candidates.record(Each.CandidateReferrers);
  });
  return {Words * WordBytes, CopiedWords * WordBytes};
}

void Copier::takeShaded(FunctionRef<void(std::span<const MarkItem>)> Take) {
  Workers.forEach([&](CopyWorker &Each) {
    const std::span<const MarkItem> All = Each.Shaded;
    for (size_t I = 0; I < All.size(); I += MarkPacketItems)
      Take(All.subspan(I, std::min(MarkPacketItems, All.size() - I)));
    Each.Shaded.clear();
  });
}

size_t Copier::collectNursery(StoppedWorld &World, const RootSet &Roots,
                              std::span<WriteLog *const> Logs,
                              UntrackedObjects &Untracked,
                              FinalizerTable &Finalizers) {
  STILL_ASSERT_STOPPED();
  Trace.Concern = static_cast<kind::Property>(kind::Remembered |
                                              (isMarking() ? kind::Old : 0));
  CopyWorker &Leader = Workers.leader();
  Untracked.addOld(Logs);
  // With starts promised, a lookup during the trace needs Holding to come
  // first.
  Trace.IsInPlace =
      TheNursery.isMostlyExposed() && !theHeap().Values.startsOnly();
  if (anyExposed() && !Trace.IsInPlace) {
    TheNursery.forEachExposed([](Object Obj) { holdExposed(Obj); });
    for (Object Obj : Untracked.all())
      holdExposed(Obj);
    for (const WriteLog *Log : Logs) {
      for (Slot Logged : Log->Slots)
        holdReferentsOf(SlotRange::counted(Logged, 1));
      for (SlotRange Logged : Log->Ranges)
        holdReferentsOf(Logged);
    }
  }

  for (Object Obj : Roots.Lent)
    Leader.pinUnscanned(Obj);
  addJobs<job::Untracked>(Untracked.all());
  for (const WriteLog *Log : Logs) {
    addJobs<job::LoggedSlots>(Log->Slots);
    addJobs<job::LoggedRanges>(Log->Ranges);
  }
  trace(World, Roots);
  settleEphemerons();

  auto IsDead = [](Value Held) { return isUnreached(Held); };
  Finalizers.decideRecent(
      IsDead, [&](Slot Root) { Leader.visit(Root, SlotHome::Root); });
  settleEphemerons();
  while (!Trace.Waiting.empty())
    Trace.Waiting.clearSome(
        IsDead, [&](Slot Key) { Leader.visit(Key, SlotHome::Heap); });

  ledger::followMinorCollection(/*HasTraced=*/true);
  const Survivors Small = finish(/*CountsExposed=*/true);
  LastWords = Small.Bytes / WordBytes;
  const size_t LargeBytes = TheNursery.finishTrace(Small.CopiedBytes);
  Untracked.addOld(Logs);
  return Small.Bytes + LargeBytes;
}

size_t Copier::evacuate(StoppedWorld &World, const RootSet &Roots,
                        const CandidateSet::Group &Group) {
  STILL_ASSERT_STOPPED();
  STILL_ASSERT(TheNursery.empty(), "the nursery must be empty");
  for (BlockIndex Index : Group.Blocks)
    theHeap().setKind(Index, BlockKind::Evacuating);
  Trace.Concern = kind::Remembered;
  Trace.IsInPlace = false;
  // An exposed object may be alive through words that no list of referrers has.
  OwnVector<Object> Exposed;
  if (anyExposed()) {
    for (BlockIndex Index : Group.Blocks)
      forEachExposed(Index, [&](Object Obj) {
        holdExposed(Obj);
        Exposed.push_back(Obj);
      });
    for (Slot Referrer : Group.Referrers)
      holdReferentsOf(SlotRange::counted(Referrer, 1));
  }
  for (Object Obj : Roots.Lent)
    Workers.leader().pinUnscanned(Obj);
  for (Object Obj : Exposed)
    Workers.leader().pin(Obj);

  addJobs<job::Referrers>(Group.Referrers);
  trace(World, Roots);
  settleEphemerons();
  for (BlockIndex Index : Group.Blocks) {
    ledger::followEvacuation(Index);
    Trace.Old.vacate(Index);
  }
  const size_t Bytes = finish(/*CountsExposed=*/false).Bytes;
  for (BlockIndex Index : Group.Blocks)
    TheNursery.finishEvacuated(Index);
  return Bytes;
}

} // namespace stillpoint::gc
