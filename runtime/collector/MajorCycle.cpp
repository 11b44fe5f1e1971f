#include "collector/MajorCycle.h"

#include "diagnostics/Timeline.h"

#include <thread>

namespace stillpoint::heap {

MajorCycle::MajorCycle(OldSpace &Old, Candidates &Sparse, Copier &Mover,
                       Finalizers &Final, StillStats &Totals, unsigned Workers)
    : Old(Old), Sparse(Sparse), Mover(Mover), Final(Final), Totals(Totals),
      Tracer(Sparse, Workers), Policy(options(), theHeap().limitBytes()) {}

size_t MajorCycle::nativeBytes() const {
  return std::max<int64_t>(NativeBytes.load(std::memory_order_relaxed), 0);
}

void MajorCycle::absorb(WriteLog &Log) {
  if (IsMarking)
    Tracer.absorb(Log);
}

void MajorCycle::begin(StoppedWorld &World,
                       std::optional<Candidates::Choice> Which) {
  TimelineSpan Span("take roots");
  if (Which)
    Sparse.choose(*Which);
  Policy.beginMarking(size());
  Old.beginMarking();
  Roots.gather(World, RootSet::Extent::All);
  Handles.begin();
  Final.beginMarking();
  Tracer.begin(Roots);
  Now = Stage::Marking;
  IsMarking = true;
}

/// Returns whether it has run out of work.
bool MajorCycle::markSlice(StoppedWorld &World, size_t Bytes,
                           uint64_t Deadline) {
  do {
    Tracer.markSlice(World, Bytes, Deadline);
    Tracer.flush();
    if (Tracer.hasWork())
      return false;
    if (!hasListsLeft())
      return true;
    auto Shade = [&](Word *Slot) { Tracer.shade(Slot); };
    if (Handles.hasWork())
      Handles.markSome(Shade, Sparse);
    else if (Final.hasWork())
      Final.markSome(Shade);
    else
      Tracer.retrySomeEphemerons();
  } while (os::isBefore(Deadline));
  Tracer.flush();
  return false;
}

// Only here, with every log absorbed, does a lack of work prove anything.
void MajorCycle::mark(StoppedWorld &World, size_t Bytes, uint64_t Deadline) {
  TimelineSpan Span("mark slice");
  ++Totals.major_slices;
  if (!markSlice(World, Bytes, Deadline))
    return;
  if (Now == Stage::Marking) {
    Now = Stage::MarkingFinalizable;
    Final.beginDeciding();
    if (!markSlice(World, Bytes, Deadline))
      return;
  }
  IsMarking = false;
  IsClearing = true;
  ++Totals.major_collections;
  Totals.live_bytes = Tracer.markedBytes();
  RawBytes = Tracer.rawBytes();
  // Finalizers have yet to free the native memory of the dead.
  Policy.endMarking(size(), Totals.live_bytes + SurvivingNativeBytes, RawBytes,
                    std::exchange(BytesMarkedConcurrently, 0) /
                        (Totals.live_bytes + 1.0));
  SurvivingNativeBytes = nativeBytes();
  Now = Stage::Clearing;
}

void MajorCycle::evacuateGroup(StoppedWorld &World) {
  const Candidates::Group Group = Sparse.take();
  if (Group.Blocks.empty())
    return;
  TimelineSpan Span("evacuate");
  Roots.gather(World, RootSet::Extent::All);
  Totals.evacuated_bytes += Mover.evacuate(World, Roots, Group);
}

// Takes at least one step, however late it is.
void MajorCycle::reclaim(StoppedWorld &World, uint64_t Deadline,
                         size_t NurseryBytes) {
  TimelineSpan Span("reclaim");
  do {
    if (Now == Stage::Clearing) {
      IsClearing = Tracer.clearSomeEphemerons();
      if (!IsClearing) {
        Old.beginSweep(options().Stress != 0);
        Now = Stage::Sweeping;
      }
    } else if (Now == Stage::Sweeping) {
      if (!Old.sweepSome())
        Now = Stage::Evacuating;
    } else if (Now == Stage::Evacuating) {
      if (Sparse.empty())
        Now = Stage::Releasing;
      else
        evacuateGroup(World);
    } else if (!theHeap().discardSome(Policy.bytesToKeep(NurseryBytes))) {
      Now = Stage::Idle;
    }
  } while (Now != Stage::Idle && os::isBefore(Deadline));
}

void MajorCycle::advance(StoppedWorld &World, const Allowance &Given) {
  Policy.recordRound(Given.AllocatedBytes, theHeap().usedBytes());
  SurvivingNativeBytes = std::min(SurvivingNativeBytes, nativeBytes());
  Totals.background_ns = BackgroundNanoseconds;
  MayUseIdleCore = Given.HasIdleCore;
  keepPace(World, Given);
  callBackground(Given.NurseryBytes);
}

void MajorCycle::keepPace(StoppedWorld &World, const Allowance &Given) {
  const bool IsStressed = options().Stress != 0;
  bool IsNearlyDone = IsMarking && !Tracer.hasWork();
  if (Now == Stage::Idle && !IsStressed && !Policy.wantsCycle(size()))
    return;
  const uint64_t Deadline = Given.deadline();
  if (Now == Stage::Idle) {
    begin(World,
          IsStressed ? Candidates::Choice::All : Candidates::Choice::Paced);
    // A small heap is marked sooner than a thread is woken.
    IsNearlyDone = Totals.live_bytes < MiB / 2;
  }

  if (IsMarking) {
    const size_t Marked = Tracer.markedBytes();
    size_t Wanted = Policy.bytesDue(size());
    // Without that, a program that promotes nothing would never finish.
    if (!MayUseIdleCore)
      Wanted = std::max(Wanted, Marked + 1 + (Given.AllocatedBytes / 8));
    if (IsNearlyDone)
      Wanted = std::max(Wanted, Marked + MiB);
    if (Wanted > Marked)
      mark(World, Wanted, Deadline);
    Tracer.flush();
  }
  if (IsMarking) {
    Behind = isMarkingBehind();
    return;
  }
  reclaim(World, Deadline, Given.NurseryBytes);
  Behind = Now != Stage::Idle && size() > Policy.goal();
}

bool MajorCycle::catchUp(StoppedWorld &World, uint64_t Deadline) {
  if (!Behind || !IsMarking || !(Tracer.hasWork() || hasListsLeft()))
    return false;
  TimelineSpan Span("mark slice");
  ++Totals.major_slices;
  markSlice(World, Policy.bytesDue(size()), Deadline);
  Behind = isMarkingBehind();
  return true;
}

bool MajorCycle::isMarkingBehind() const {
  if (!Tracer.hasWork())
    return hasListsLeft() && size() > Policy.goal();
  return Tracer.markedBytes() < Policy.bytesDue(size()) / 8 * 7;
}

void MajorCycle::runWhole(StoppedWorld &World, Compaction Wanted,
                          size_t NurseryBytes) {
  Policy.forgetPeaks();
  auto Finish = [&] {
    while (IsMarking)
      mark(World, SIZE_MAX, os::Forever);
    if (Now != Stage::Idle)
      reclaim(World, os::Forever, NurseryBytes);
  };
  Finish();
  // Which blocks are sparse is known only after a sweep.
  if (Wanted != Compaction::All) {
    begin(World, std::nullopt);
    Finish();
  }
  if (Wanted != Compaction::IfWorthwhile || Sparse.isWorthwhile()) {
    begin(World, Wanted == Compaction::All ? Candidates::Choice::All
                                           : Candidates::Choice::Sparse);
    Finish();
  }
  Behind = false;
}

// The first touch of a huge page can take longer than a whole pause should.
void MajorCycle::workInBackground() {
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
    if (!IsMarking || !Tracer.hasWork())
      break;
    {
      TimelineSpan Span("concurrent mark");
      const uint64_t Begin = os::nanoseconds();
      const size_t Before = Tracer.markedBytes();
      Tracer.markConcurrently(Begin + TurnNanoseconds);
      BytesMarkedConcurrently += Tracer.markedBytes() - Before;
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
  const size_t Frontier = theHeap().frontier();
  const size_t Grown =
      (Frontier - std::exchange(LastFrontier, Frontier)) * BlockBytes;
  const size_t Resident = theHeap().residentBytes();
  const size_t Most =
      std::clamp(NurseryBytes + (2 * MiB), Resident / 16, Resident / 4);
  WarmBytes = Resident < 4 * MiB
                  ? 0
                  : std::min((WarmBytes / 4 * 3) + (2 * Grown), Most);
  if (MayUseIdleCore && !Concurrent &&
      (IsMarking || (WarmBytes != 0 && theHeap().needsWarming(WarmBytes))))
    Background.call();
}

void MajorCycle::resetAfterFork() {
  Concurrent = false;
  Background.resetAfterFork();
}

} // namespace stillpoint::heap
