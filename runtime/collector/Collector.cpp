#include "collector/Collector.h"

#include "diagnostics/Timeline.h"
#include "diagnostics/Verifier.h"

namespace stillpoint {
namespace heap {

Collector::Collector()
    : Workers(Settings.Workers != 0 ? Settings.Workers : os::usableCores()),
      Young(Old, Settings.Stress != 0),
      Sizing(Settings, theHeap().limitBytes()), RoundBegin(os::nanoseconds()) {
  Young.setBudget(Sizing.budget());
}

void Collector::collect(Request Wanted) {
  const uint64_t &Count =
      Wanted == Request::Paced ? Totals.pauses : Totals.minor_collections;
  const uint64_t Seen = Count;
  auto IsNeeded = [&] {
    return PausedCount.load() <= 0 &&
           (Wanted > Request::LogFull || Count == Seen);
  };
  while (IsNeeded() && !tryStopTheWorld([&](StoppedWorld &World) {
           if (IsNeeded())
             pause(World, Wanted);
         })) {
  }
}

void Collector::closeBuffer(Thread &Owner) {
  Word *Block = std::exchange(Owner.mutator()->Block, nullptr);
  if (!Block)
    return;
  theHeap().blockOf(Block).Words = wordAt(Owner.cursor) - Block;
  Owner.cursor = 0;
  Owner.setAllocationLimit(0);
}

void Collector::listLog(WriteLog &Log) {
  if (Log.Weight != 0 && !std::exchange(Log.IsListed, true))
    Logs.push_back(&Log);
}

void Collector::stop(Thread &Stopped) {
  closeBuffer(Stopped);
  listLog(Stopped.mutator()->Log);
}

void Collector::detach(Thread &Leaving) {
  closeBuffer(Leaving);
  OrphanedLog.append(Leaving.mutator()->Log);
  listLog(OrphanedLog);
  std::erase(Logs, &Leaving.mutator()->Log);
  returnHandles(*Leaving.mutator());
  delete Leaving.mutator();
}

void Collector::resetAfterFork() {
  abandonTimeline();
  Major.resetAfterFork();
  Final.resetAfterFork();
}

Word *Collector::allocateFixed(size_t Words) {
  std::scoped_lock Guard(FixedLock);
  return FixedSpace.allocate(Words);
}

/// Returns the bytes that were in it.
size_t Collector::emptyNursery(StoppedWorld &World, Request Wanted,
                               unsigned Threads, uint64_t Begin) {
  const size_t Used = Young.usedBytes();
  const bool IsPaced = Wanted <= Request::LogFull && Settings.Stress == 0;
  // Only copying fills holes, and notes what refers to candidates.
  const bool InPlace = IsPaced && Sparse.empty() &&
                       Old.holeBytes() < std::max(Old.bytes() / 4, MiB) &&
                       Sizing.takeRoundInPlace();
  if (!InPlace) {
    Roots.gather(World, RootSet::Extent::Changed);
    gatherWrittenHandles(Roots, Sparse);
    Final.gatherRecent(Roots);
  }
  if (Settings.Verify) {
    for (const WriteLog *Log : Logs)
      Log->restoreLostBits();
    verifyHeap(World, *this, "before");
  }

  TimelineSpan Span(InPlace ? "promote in place" : "minor");
  for (WriteLog *Log : Logs)
    Major.absorb(*Log);
  size_t Survived = Used;
  if (InPlace) {
    Young.promoteAll();
    Final.decideRecent([](Word) { return false; }, [](Word *) {});
  } else {
    Survived = Mover.collectNursery(World, Roots, Logs, Final);
  }
  for (WriteLog *Log : Logs)
    Log->clear();
  Logs.clear();
  forgetWrittenHandles();
  ++Totals.minor_collections;
  Totals.promoted_bytes += Survived;
  if (IsPaced && !InPlace && Used >= Sizing.budget() / 2)
    Sizing.record({Used, Survived, Begin - RoundBegin,
                   os::nanoseconds() - Begin, Old.bytes(), Totals.live_bytes,
                   Major.rawBytes(), Threads});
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
      spinningPays() ? std::clamp(1 + World.parkedThreads() -
                                      (Major.isMarkingConcurrently() ? 1 : 0),
                                  1U, Cores)
                     : Cores;
  FixedSpace.close();
  const size_t Allocated =
      emptyNursery(World, Wanted, Threads, Begin) +
      BytesBesideNursery.exchange(0, std::memory_order_relaxed);
  Totals.allocated_bytes += Allocated;

  using Compaction = MajorCycle::Compaction;
  if (Wanted == Request::LastResort) {
    Young.setBudget(0);
    Major.runWhole(World, Compaction::Sparse, 0);
  } else if (Wanted == Request::Full ||
             (Wanted == Request::Paced && isStressedToFull())) {
    Major.runWhole(World,
                   Settings.Stress != 0 ? Compaction::All
                                        : Compaction::IfWorthwhile,
                   Sizing.budget());
  } else {
    Major.advance(World, {Begin, SliceNanoseconds, Allocated, Sizing.budget(),
                          Settings.Background && Settings.Stress == 0 &&
                              Threads < Cores});
  }
  if (Settings.Verify)
    verifyHeap(World, *this, "after");

  Young.setBudget(Sizing.budget());
  if (theHeap().usedBytes() < theHeap().limitBytes() / 4 * 3)
    theHeap().lendReserve(false);
  Final.announce();
}

void Collector::pause(StoppedWorld &World, Request Wanted) {
  const uint64_t Begin = os::nanoseconds();
  // A smaller nursery would give marking more turns too, but promote more.
  const bool OnlyMarks = Wanted == Request::Paced && Settings.Stress == 0 &&
                         !Young.isSpent() &&
                         Major.catchUp(World, Begin + SliceNanoseconds);
  if (!OnlyMarks)
    collectInPause(World, Wanted, Begin);
  constexpr size_t PausesPerRoundWhenBehind = 16;
  Young.pauseAfter(Major.isBehind() ? PausesPerRoundWhenBehind : 1);

  ++Totals.pauses;
  const uint64_t End = os::nanoseconds();
  RoundBegin = OnlyMarks ? RoundBegin + (End - Begin) : End;
  Figures.recordPause(Totals, World.nanosecondsToStop(), End - Begin);
  recordPauseInTimeline(Begin - World.nanosecondsToStop(), Begin, End,
                        Old.bytes());
}

} // namespace heap

using namespace heap;

void startCollector() {
  const Options &Settings = options();
  // The rest is for side tables, stacks and native memory.
  const uint64_t Available = os::usableMemory() / 5 * 4;
  theHeap().initialize(Settings.MaxHeap != 0 ? Settings.MaxHeap : Available);
  TheCollector = new Collector;
  setSafepointPatience(Settings.Patience);
  if (Settings.Stats || !Settings.Trace.empty())
    timeStops();
  if (Settings.Stats)
    std::atexit([] { TheCollector->Figures.print(); });
  if (!Settings.Trace.empty())
    startTimeline(Settings.Trace);
}

void adoptProgramEncoding() {
  if (const Encoding Declared(programEncoding()); Declared != theHeap().Values)
    theHeap().Values = Declared;
}

void resetCollectorAfterFork() { TheCollector->resetAfterFork(); }

Mutator *attachMutator(Thread & /*Self*/) { return new Mutator; }

void stopMutator(Thread &Stopped) { TheCollector->stop(Stopped); }

void detachMutator(Thread &Leaving) { TheCollector->detach(Leaving); }

void pollMutator(Thread &Self) {
  // Another thread's pause may have taken the log since it asked.
  if (Self.mutator()->Log.Weight != 0)
    TheCollector->collect(Collector::Request::LogFull);
}

} // namespace stillpoint
