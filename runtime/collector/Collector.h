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

#include "collector/MajorCycle.h"
#include "diagnostics/Statistics.h"

namespace stillpoint::heap {

class Collector {
public:
  enum class Request : uint8_t {
    /// Allocation has made a pause due. Another thread's will do.
    Paced,
    /// So has a write log.
    LogFull,
    Minor,
    Full,
    /// Memory has run out.
    LastResort,
  };

  Collector();

  /// For a running thread, and a safepoint. Does nothing while collection is
  /// paused.
  void collect(Request Wanted);

  /// Ends the allocation buffer of a thread that is the caller or stopped.
  static void closeBuffer(Thread &Owner);
  void stop(Thread &Stopped);
  void detach(Thread &Leaving);
  void resetAfterFork();

  /// For a running thread. Null when memory has run out.
  Word *allocateFixed(size_t Words);

  /// Each is changed by running threads.
  std::atomic<int64_t> PausedCount = 0;
  std::atomic<size_t> BytesBesideNursery = 0;

  const Options &Settings = options();
  const unsigned Workers;
  StillStats Totals{};
  Statistics Figures;
  OldSpace Old;
  Nursery Young;
  Candidates Sparse{Old};
  Finalizers Final{Sparse};
  Copier Mover{Young, Old, Sparse, Workers};
  MajorCycle Major{Old, Sparse, Mover, Final, Totals, Workers};

private:
  void pause(StoppedWorld &World, Request Wanted);
  void collectInPause(StoppedWorld &World, Request Wanted, uint64_t Begin);
  void listLog(WriteLog &Log);
  size_t emptyNursery(StoppedWorld &World, Request Wanted, unsigned Threads,
                      uint64_t Begin);
  bool isStressedToFull();

  /// Half the target: shorter slices cost little, unlike a smaller nursery.
  const uint64_t SliceNanoseconds =
      Settings.Stress != 0 ? 0 : Settings.Pause * 500;
  NurseryPolicy Sizing;
  RootSet Roots;
  /// Both belong to whoever has stopped or locked the world. The second is of
  /// the threads that have left.
  std::vector<WriteLog *> Logs;
  WriteLog OrphanedLog;
  /// When the round began, plus the pauses since.
  uint64_t RoundBegin;
  size_t StressCredit = 0;

  std::mutex FixedLock;
  HoleAllocator FixedSpace{Old, BlockKind::Fixed, Heap::Taker::Program};
};

/// Made by startCollector, and never destroyed.
inline constinit Collector *TheCollector = nullptr;

} // namespace stillpoint::heap

#endif
