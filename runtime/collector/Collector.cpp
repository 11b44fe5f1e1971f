#include "collector/Collector.h"

#include "barrier/Mutator.h"
#include "base/DeadStack.h"
#include "diagnostics/Ledger.h"
#include "diagnostics/Timeline.h"
#include "roots/Handles.h"

namespace stillpoint::gc {

/// Whether the collector itself has found that a pause is due.
static bool isAutomatic(Collector::Request Wanted) {
  return Wanted == Collector::Request::Paced ||
         Wanted == Collector::Request::LogFull;
}

Collector::Collector()
    : Workers(Settings.Workers != 0 ? Settings.Workers : os::usableCores()),
      TheNursery(Old, Settings.Stress != 0),
      NurserySize(Settings, theHeap().limitBytes()),
      RoundBegin(os::nanoseconds()) {
  TheNursery.setBudget(NurserySize.budget());
}

/// Returns false if another thread's stop got in first.
bool Collector::tryPause(FunctionRef<void(StoppedWorld &)> Body) {
  STILL_ASSERT_RUNNING();
  const bool HasLed = tryStopTheWorld([&](StoppedWorld &World) {
    const PauseScope Pause;
    Body(World);
  });
  // The collector's own frames were full of addresses.
  if (HasLed)
    clearDeadStack();
  return HasLed;
}

void Collector::collect(Request Wanted) {
  const uint64_t &Count =
      Wanted == Request::Paced ? Totals.pauses : Totals.minor_collections;
  const uint64_t Seen = Count;
  auto IsNeeded = [&] {
    return !isSuspended() && (!isAutomatic(Wanted) || Count == Seen);
  };
  while (IsNeeded() && !tryPause([&](StoppedWorld &World) {
           if (IsNeeded())
             pause(World, Wanted);
         })) {
  }
}

bool Collector::collectFor(FunctionRef<bool()> Attempt) {
  bool HasSucceeded = false;
  while (!(HasSucceeded = Attempt()) && !isSuspended() &&
         !tryPause([&](StoppedWorld &World) {
           if (!isSuspended())
             pause(World, Request::LastResort);
           HasSucceeded = Attempt();
         })) {
  }
  return HasSucceeded;
}

void Collector::payFor(Thread &Self, size_t Bytes) {
  uint64_t &Left = Self.mutator()->AllocationsLeft;
  const bool IsStressed = Settings.Stress != 0 && Left-- == 0;
  if (IsStressed)
    Left = Settings.Stress - 1;
  if (TheNursery.spend(Bytes) && !IsStressed)
    return;
  collect(Request::Paced);
  TheNursery.spend(Bytes);
}

void Collector::catchUp() {
  while (Cycle.isBehind() && !isSuspended())
    collect(Request::Paced);
}

void Collector::accountNative(int64_t Bytes) {
  Cycle.addNativeBytes(Bytes);
  if (Bytes <= 0)
    return;
  TheAllocator.countBesideNursery(Bytes);
  if (!TheNursery.spend(Bytes))
    collect(Request::Paced);
}

StillStats Collector::statistics() {
  StillStats Result = Stats.read();
  Result.native_bytes = Cycle.nativeBytes();
  return Result;
}

void Collector::listLog(WriteLog &Log) {
  if (Log.Weight != 0 && !std::exchange(Log.IsListed, true))
    Logs.push_back(&Log);
}

void Collector::stop(Thread &Stopped) {
  Allocator::closeBuffer(Stopped);
  listLog(Stopped.mutator()->Log);
  Stopped.mutator()->StorageMayHaveChanged = true;
}

void Collector::detach(Thread &Leaving) {
  Allocator::closeBuffer(Leaving);
  OrphanedLog.append(Leaving.mutator()->Log);
  listLog(OrphanedLog);
  std::erase(Logs, &Leaving.mutator()->Log);
  theHandles().takeBack(*Leaving.mutator());
}

void Collector::resetAfterFork() {
  abandonTimeline();
  Cycle.resetAfterFork();
  Finalizers.resetAfterFork();
}

bool Collector::mayPromoteUntraced(Request Wanted) {
  // Only a trace deals with the untyped edge.
  const bool NeedsTrace = TheNursery.hasExposures() ||
                          TheNursery.hasMixedBlocks() ||
                          !Untracked.all().empty() ||
                          std::ranges::any_of(Logs, [](const WriteLog *Log) {
                            return Log->HasLoans || !Log->Untracked.empty();
                          });
  // Only copying fills holes, and notes what refers to candidates.
  return isAutomatic(Wanted) && Settings.Stress == 0 && !NeedsTrace &&
         Candidates.empty() &&
         Old.holeBytes() < std::max(Old.bytes() / 4, MiB) &&
         NurserySize.takeRoundInPlace();
}

void Collector::promoteUntraced() {
  ledger::followMinorCollection(/*HasTraced=*/false);
  TheNursery.promoteAll();
  Roots.clear();
  theHandles().gatherWritten(Roots, Candidates);
  Finalizers.gatherRecent(Roots);
  Cycle.absorbUntraced(Logs, Roots);
  Finalizers.decideRecent([](Value) { return false; }, [](Slot) {});
}

/// The native calls that this pause found writing references will go on.
void Collector::logLoans() {
  if (!Roots.HasLoans)
    return;
  for (Object Obj : Roots.Lent)
    OrphanedLog.Ranges.push_back(fieldsOf(Obj));
  OrphanedLog.HasLoans = true;
  ++OrphanedLog.Weight;
}

/// Returns the bytes that were in it.
size_t Collector::emptyNursery(StoppedWorld &World, Request Wanted,
                               unsigned Threads, uint64_t Begin) {
  TheNursery.seal();
  const size_t Used = TheNursery.usedBytes();
  const bool IsPaced = isAutomatic(Wanted) && Settings.Stress == 0;
  const bool MarkingCanWait = Cycle.prepareForMinor(OrphanedLog);
  listLog(OrphanedLog);
  const bool InPlace = MarkingCanWait && mayPromoteUntraced(Wanted);
  if (!InPlace) {
    Roots.gather(World, RootSet::Extent::Changed, TheNursery.hasExposures());
    theHandles().gatherWritten(Roots, Candidates);
    Finalizers.gatherRecent(Roots);
  }
  if (Settings.Verify || Settings.Stress != 0)
    for (const WriteLog *Log : Logs)
      Log->restoreLostBits();
  if (Settings.Verify)
    TheVerifier.run(World, "before", Totals.pauses + 1);
  Audit.check();

  TimelineSpan Span(InPlace ? "promote in place" : "minor");
  size_t Survived = Used;
  if (InPlace) {
    promoteUntraced();
  } else {
    Survived =
        TheCopier.collectNursery(World, Roots, Logs, Untracked, Finalizers);
    Cycle.absorbTrace();
  }
  for (WriteLog *Log : Logs)
    Log->clear();
  Logs.clear();
  logLoans();
  theHandles().forgetWritten();
  ++Totals.minor_collections;
  Totals.promoted_bytes += Survived;
  Totals.exposed_bytes = TheCopier.exposedBytes();
  if (IsPaced && !InPlace && Used >= NurserySize.budget() / 2)
    NurserySize.record({Used, Survived, Begin - RoundBegin,
                        os::nanoseconds() - Begin, Old.bytes(),
                        Totals.live_bytes, Cycle.rawBytes(), Threads});
  return Used;
}

// A small heap moves in every pause. A larger one moves as often as a constant
// cost for each allocation allows, with incremental cycles in between.
bool Collector::isStressedToFull() {
  constexpr size_t BytesPerPause = 16 * KiB;
  if (Settings.Stress == 0 || (StressCredit += BytesPerPause) < Old.bytes())
    return false;
  StressCredit = 0;
  return true;
}

void Collector::collectInPause(StoppedWorld &World, Request Wanted,
                               uint64_t Begin) {
  const unsigned Cores = std::min(Workers, os::usableCores());
  const unsigned Threads =
      World.hasCoreForEachThread()
          ? std::clamp(1 + World.parkedThreads() -
                           (Cycle.isMarkingConcurrently() ? 1 : 0),
                       1U, Cores)
          : Cores;
  size_t Allocated = TheAllocator.flush();
  Allocated += emptyNursery(World, Wanted, Threads, Begin);
  Totals.allocated_bytes += Allocated;

  using Compaction = MajorCycle::Compaction;
  if (Wanted == Request::LastResort) {
    TheNursery.setBudget(0);
    Cycle.runWhole(World, Compaction::Sparse, 0);
  } else if (Wanted == Request::Full ||
             (Wanted == Request::Paced && isStressedToFull())) {
    Cycle.runWhole(World,
                   Settings.Stress != 0 ? Compaction::All
                                        : Compaction::IfWorthwhile,
                   NurserySize.budget());
    if (Settings.Stress != 0)
      Audit.record();
  } else {
    Cycle.advance(
        World,
        {Begin, SliceNanoseconds, Allocated, NurserySize.budget(),
         Settings.Background && Settings.Stress == 0 && Threads < Cores});
  }
  if (Settings.Verify)
    TheVerifier.run(World, "after", Totals.pauses + 1);

  TheNursery.setBudget(NurserySize.budget());
  TheNursery.borrowHoles();
  Finalizers.announce();
}

void Collector::pause(StoppedWorld &World, Request Wanted) {
  const uint64_t Begin = os::nanoseconds();
  // A smaller nursery would give marking more turns too, but promote more.
  const bool OnlyMarks = Wanted == Request::Paced && Settings.Stress == 0 &&
                         !TheNursery.isSpent() &&
                         Cycle.catchUp(World, Begin + SliceNanoseconds);
  if (!OnlyMarks)
    collectInPause(World, Wanted, Begin);
  constexpr size_t PausesPerRoundWhenBehind = 16;
  TheNursery.pauseAfter(Cycle.isBehind() ? PausesPerRoundWhenBehind : 1);

  ++Totals.pauses;
  const uint64_t End = os::nanoseconds();
  RoundBegin = OnlyMarks ? RoundBegin + (End - Begin) : End;
  Stats.recordPause(Totals, World.nanosecondsToStop(), End - Begin);
  recordPauseInTimeline(Begin - World.nanosecondsToStop(), Begin, End,
                        Old.bytes());
}

} // namespace stillpoint::gc
