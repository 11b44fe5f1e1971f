// The collector as a whole. docs/collector.md describes it.
//
// Threads bump through nursery blocks until a shared budget is spent. Then one
// of them stops the world for a pause:
//
//  1. Each thread that has run gives up its block and its write log.
//  2. The nursery's survivors are copied to the old space; or, while nearly all
//     have been surviving, its blocks become old as they are.
//  3. The major cycle gets what is left of the pause.
//  4. The next budget is set.
//
// When marking is behind, pauses that only mark come in between.
#ifndef STILLPOINT_RUNTIME_COLLECTOR_COLLECTOR_H
#define STILLPOINT_RUNTIME_COLLECTOR_COLLECTOR_H

#include "collector/Allocator.h"
#include "collector/MajorCycle.h"
#include "diagnostics/BarrierAudit.h"
#include "diagnostics/Statistics.h"
#include "diagnostics/Verifier.h"

namespace stillpoint::gc {

class Collector : public InOwnCards {
public:
  enum class Request : uint8_t {
    /// Allocation has made a pause due. Another thread's pause will do.
    Paced,
    /// A write log is full. Another thread's minor collection will do.
    LogFull,
    Minor,
    Full,
    /// Memory has run out.
    LastResort,
  };

  Collector();

  // A running thread calls these, and each is a safepoint. They collect nothing
  // while collection is suspended.

  void collect(Request Wanted);
  /// Frees all that can be freed, unless \p Attempt succeeds first. The last
  /// attempt is made before any other thread runs again. Returns its result.
  bool collectFor(FunctionRef<bool()> Attempt);
  /// Charges an allocation to the budget, and collects first if that is spent
  /// or the stress option says so.
  void payFor(Thread &Self, size_t Bytes);
  /// Pauses until marking has caught up, as one pause cannot pay for an object
  /// of any size.
  void catchUp();
  void accountNative(int64_t Bytes);

  // A running thread calls these too, but none is a safepoint.

  /// These nest. The second returns false if collection was not suspended.
  void suspend() { Suspensions.fetch_add(1); }
  bool resume() { return Suspensions.fetch_sub(1) > 0; }
  Allocator &allocator() { return TheAllocator; }
  FinalizerTable &finalizers() { return Finalizers; }
  StillStats statistics();

  /// Any thread may call this.
  void printStatistics() { Stats.print(); }

  // These answer the functions of threads/Collector.h.

  void stop(Thread &Stopped);
  void detach(Thread &Leaving);
  void resetAfterFork();

private:
  bool isSuspended() const { return Suspensions.load() > 0; }
  bool tryPause(FunctionRef<void(StoppedWorld &)> Body);
  void pause(StoppedWorld &World, Request Wanted);
  void collectInPause(StoppedWorld &World, Request Wanted, uint64_t Begin);
  void listLog(WriteLog &Log);
  size_t emptyNursery(StoppedWorld &World, Request Wanted, unsigned Threads,
                      uint64_t Begin);
  bool mayPromoteUntraced(Request Wanted);
  void promoteUntraced();
  void logLoans();
  bool isStressedToFull();

  const Options &Settings = options();
  const unsigned Workers;
  /// Half the target: shorter slices cost little, unlike a smaller nursery.
  const uint64_t SliceNanoseconds =
      Settings.Stress != 0 ? 0 : Settings.Pause * 500;
  /// Running threads change it.
  std::atomic<int64_t> Suspensions = 0;

  /// Pauses write these counts, and then publish them through Stats.
  StillStats Totals{};
  Statistics Stats;
  OldSpace Old;
  Nursery TheNursery;
  Allocator TheAllocator{TheNursery, Old};
  CandidateSet Candidates{Old};
  FinalizerTable Finalizers{Candidates};
  UntrackedObjects Untracked;
  Copier TheCopier{TheNursery, Old, Candidates, Workers};
  MajorCycle Cycle{TheNursery, Old,       Candidates, TheCopier,
                   Finalizers, Untracked, Totals,     Workers};
  Verifier TheVerifier{Old, Untracked, Finalizers};
  BarrierAudit Audit;
  NurseryPolicy NurserySize;

  // The rest belongs to whoever has stopped or locked the world.

  RootSet Roots;
  std::vector<WriteLog *> Logs;
  /// What threads that have left had logged, and what the collector itself
  /// wants the next minor collection to look at.
  WriteLog OrphanedLog;
  /// When the round began, plus the pauses since.
  uint64_t RoundBegin;
  size_t StressCredit = 0;
};

namespace detail {
/// startCollector makes it, and it is never destroyed.
inline constinit Collector *OnlyCollector = nullptr;
} // namespace detail

inline Collector &theCollector() { return *detail::OnlyCollector; }

} // namespace stillpoint::gc

#endif
