#include "collector/MajorCycle.h"

#include "diagnostics/Ledger.h"
#include "diagnostics/Timeline.h"
#include "roots/Handles.h"

#include <thread>

namespace stillpoint::gc {

MajorCycle::MajorCycle(const Nursery &TheNursery, OldSpace &Old,
                       CandidateSet &Candidates, Copier &TheCopier,
                       FinalizerTable &Finalizers, UntrackedObjects &Untracked,
                       StillStats &Totals, unsigned Workers)
    : TheNursery(TheNursery), Old(Old), Candidates(Candidates),
      TheCopier(TheCopier), Finalizers(Finalizers), Untracked(Untracked),
      Totals(Totals), TheMarker(Candidates, Workers),
      Tables{&theHandles(), &Finalizers, &TheMarker.deferredEphemerons()},
      Policy(options(), theHeap().limitBytes()) {}

SlicedRoots *MajorCycle::nextTable() const {
  const auto Found = std::ranges::find_if(Tables, &SlicedRoots::hasMarkingWork);
  return Found == Tables.end() ? nullptr : *Found;
}

size_t MajorCycle::nativeBytes() const {
  return std::max<int64_t>(NativeBytes.load(std::memory_order_relaxed), 0);
}

bool MajorCycle::prepareForMinor(WriteLog &Log) {
  if (!isMarking())
    return true;
  TheMarker.takeUnsettled(Log);
  WasDry = !TheMarker.hasWork();
  HasRunDry |= WasDry;
  return !HasRunDry;
}

void MajorCycle::absorbTrace() {
  TheCopier.takeShaded(
      [&](std::span<const MarkItem> Shaded) { TheMarker.absorb(Shaded); });
  HasSeenRoots = true;
}

void MajorCycle::absorbUntraced(std::span<WriteLog *const> Logs,
                                const RootSet &Written) {
  HasSeenRoots = false;
  if (!isMarking())
    return;
  for (const WriteLog *Log : Logs)
    TheMarker.absorb(*Log);
  TheMarker.absorb(Written);
}

void MajorCycle::begin(StoppedWorld &World,
                       std::optional<CandidateSet::Choice> Which) {
  STILL_ASSERT(TheNursery.empty(), "the nursery must be empty");
  TimelineSpan Span("take roots");
  if (Which)
    Candidates.choose(*Which);
  Policy.beginMarking(size());
  Old.beginMarking();
  Roots.gather(World, RootSet::Extent::All);
  for (SlicedRoots *Table : Tables)
    Table->beginMarking();
  TheMarker.begin(Roots);
  HasRunDry = false;
  HasSeenRoots = true;
  enterStage(CycleStage::Marking);
}

/// Returns whether it has run out of work.
bool MajorCycle::markSlice(StoppedWorld &World, size_t Bytes,
                           uint64_t Deadline) {
  do {
    TheMarker.markSlice(World, Bytes, Deadline);
    TheMarker.flush();
    if (TheMarker.hasWork())
      return false;
    SlicedRoots *Table = nextTable();
    if (!Table)
      return true;
    Table->markSome([&](Slot Root) { TheMarker.keep(Root); });
  } while (os::isBefore(Deadline));
  TheMarker.flush();
  return false;
}

// Only here, just after a minor collection, does a lack of work prove anything.
void MajorCycle::mark(StoppedWorld &World, size_t Bytes, uint64_t Deadline) {
  STILL_ASSERT(TheNursery.empty(), "the nursery must be empty");
  TimelineSpan Span("mark slice");
  ++Totals.major_slices;
  if (!markSlice(World, Bytes, Deadline))
    return;
  HasRunDry = true;
  if (!HasSeenRoots)
    return;
  if (cycleStage() == CycleStage::Marking) {
    enterStage(CycleStage::MarkingFinalizable);
    Finalizers.beginDeciding();
    if (!markSlice(World, Bytes, Deadline))
      return;
  }
  Untracked.removeUnmarked();
  ++Totals.major_collections;
  Totals.live_bytes = TheMarker.markedBytes();
  RawBytes = TheMarker.rawBytes();
  // Finalizers have yet to free the native memory of the dead.
  Policy.endMarking(size(), Totals.live_bytes + SurvivingNativeBytes, RawBytes,
                    std::exchange(BytesMarkedConcurrently, 0) /
                        (Totals.live_bytes + 1.0));
  SurvivingNativeBytes = nativeBytes();
  enterStage(CycleStage::Clearing);
}

void MajorCycle::evacuateGroup(StoppedWorld &World) {
  const CandidateSet::Group Group = Candidates.take();
  if (Group.Blocks.empty())
    return;
  TimelineSpan Span("evacuate");
  Roots.gather(World, RootSet::Extent::All);
  Totals.evacuated_bytes += TheCopier.evacuate(World, Roots, Group);
}

// Takes at least one step, however late it is.
void MajorCycle::reclaim(StoppedWorld &World, uint64_t Deadline,
                         size_t NurseryBytes) {
  STILL_ASSERT(TheNursery.empty(), "the nursery must be empty");
  TimelineSpan Span("reclaim");
  do {
    if (cycleStage() == CycleStage::Clearing) {
      if (!TheMarker.clearSomeEphemerons()) {
        ledger::followMarking();
        Old.beginSweep(options().Stress != 0);
        enterStage(CycleStage::Sweeping);
      }
    } else if (cycleStage() == CycleStage::Sweeping) {
      if (!Old.sweepSome())
        enterStage(CycleStage::Evacuating);
    } else if (cycleStage() == CycleStage::Evacuating) {
      if (Candidates.empty())
        enterStage(CycleStage::Releasing);
      else
        evacuateGroup(World);
    } else if (!theHeap().discardSome(Policy.bytesToKeep(NurseryBytes))) {
      enterStage(CycleStage::Idle);
    }
  } while (cycleStage() != CycleStage::Idle && os::isBefore(Deadline));
}

void MajorCycle::advance(StoppedWorld &World, const Allowance &Given) {
  STILL_ASSERT_STOPPED();
  Policy.recordRound(Given.AllocatedBytes, theHeap().usedBytes());
  SurvivingNativeBytes = std::min(SurvivingNativeBytes, nativeBytes());
  Totals.background_ns = BackgroundNanoseconds;
  MayUseIdleCore = Given.HasIdleCore;
  keepPace(World, Given);
  callBackground(Given.NurseryBytes);
}

void MajorCycle::keepPace(StoppedWorld &World, const Allowance &Given) {
  const bool IsStressed = options().Stress != 0;
  bool IsNearlyDone = isMarking() && WasDry;
  if (cycleStage() == CycleStage::Idle && !IsStressed &&
      !Policy.wantsCycle(size()))
    return;
  const uint64_t Deadline = Given.deadline();
  if (cycleStage() == CycleStage::Idle) {
    begin(World,
          IsStressed ? CandidateSet::Choice::All : CandidateSet::Choice::Paced);
    // A small heap is marked sooner than a thread is woken.
    IsNearlyDone = Totals.live_bytes < MiB / 2;
  }

  if (isMarking()) {
    const size_t Marked = TheMarker.markedBytes();
    size_t Wanted = Policy.bytesDue(size());
    // Without that, a program that promotes nothing would never finish.
    if (!MayUseIdleCore)
      Wanted = std::max(Wanted, Marked + 1 + (Given.AllocatedBytes / 8));
    if (IsNearlyDone)
      Wanted = std::max(Wanted, Marked + MiB);
    if (Wanted > Marked)
      mark(World, Wanted, Deadline);
    TheMarker.flush();
  }
  if (isMarking()) {
    Behind = isMarkingBehind();
    return;
  }
  reclaim(World, Deadline, Given.NurseryBytes);
  Behind = cycleStage() != CycleStage::Idle && size() > Policy.goal();
}

bool MajorCycle::catchUp(StoppedWorld &World, uint64_t Deadline) {
  STILL_ASSERT_STOPPED();
  if (!Behind || !isMarking() || !(TheMarker.hasWork() || nextTable()))
    return false;
  TimelineSpan Span("mark slice");
  ++Totals.major_slices;
  markSlice(World, Policy.bytesDue(size()), Deadline);
  Behind = isMarkingBehind();
  return true;
}

bool MajorCycle::isMarkingBehind() const {
  if (!TheMarker.hasWork())
    return nextTable() && size() > Policy.goal();
  return TheMarker.markedBytes() < Policy.bytesDue(size()) / 8 * 7;
}

void MajorCycle::runWhole(StoppedWorld &World, Compaction Wanted,
                          size_t NurseryBytes) {
  STILL_ASSERT_STOPPED();
  Policy.forgetPeaks();
  auto Finish = [&] {
    while (isMarking())
      mark(World, SIZE_MAX, os::Forever);
    if (cycleStage() != CycleStage::Idle)
      reclaim(World, os::Forever, NurseryBytes);
  };
  Finish();
  // Which blocks are sparse is known only after a sweep.
  if (Wanted != Compaction::All) {
    begin(World, std::nullopt);
    Finish();
  }
  if (Wanted != Compaction::IfWorthwhile || Candidates.isWorthwhile()) {
    begin(World, Wanted == Compaction::All ? CandidateSet::Choice::All
                                           : CandidateSet::Choice::Sparse);
    Finish();
  }
  Behind = false;
}

// The first touch of a huge page can take longer than a whole pause should.
void MajorCycle::workInBackground() {
  STILL_ASSERT_RUNNING();
  Thread &Self = Thread::current();
  constexpr uint64_t TurnNanoseconds = 100'000;
  Concurrent = true;
  while (MayUseIdleCore) {
    if (WarmBytes != 0 && theHeap().needsWarming(WarmBytes)) {
      TimelineSpan Span("touch new pages");
      theHeap().warmSome(
          [&](FunctionRef<void()> Touch) { Self.blocking(Touch); });
      continue;
    }
    if (!isMarking() || !TheMarker.hasWork())
      break;
    {
      TimelineSpan Span("concurrent mark");
      const uint64_t Begin = os::nanoseconds();
      const size_t Before = TheMarker.markedBytes();
      TheMarker.markConcurrently(Begin + TurnNanoseconds);
      BytesMarkedConcurrently += TheMarker.markedBytes() - Before;
      BackgroundNanoseconds += os::nanoseconds() - Begin;
    }
    // If the core is not idle after all, this is the place to lose it.
    if (Self.stopRequested())
      Self.safepoint();
    else
      Self.blocking([] { std::this_thread::yield(); });
  }
  Concurrent = false;
}

void MajorCycle::callBackground(size_t NurseryBytes) {
  // Only a heap that is growing has any use for new pages.
  const size_t Frontier = numberOf(theHeap().frontier());
  const size_t Grown =
      (Frontier - std::exchange(LastFrontier, Frontier)) * BlockBytes;
  const size_t Resident = theHeap().residentBytes();
  const size_t Most =
      std::clamp(NurseryBytes + (2 * MiB), Resident / 16, Resident / 4);
  WarmBytes = Resident < 4 * MiB
                  ? 0
                  : std::min((WarmBytes / 4 * 3) + (2 * Grown), Most);
  if (MayUseIdleCore && !Concurrent &&
      (isMarking() || (WarmBytes != 0 && theHeap().needsWarming(WarmBytes))))
    Background.call();
}

void MajorCycle::resetAfterFork() {
  Concurrent = false;
  Background.resetAfterFork();
}

} // namespace stillpoint::gc
