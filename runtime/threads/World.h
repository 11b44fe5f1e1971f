// Stopping the world, and working in parallel while it is stopped.
#ifndef STILLPOINT_RUNTIME_THREADS_WORLD_H
#define STILLPOINT_RUNTIME_THREADS_WORLD_H

#include "base/sync/FunctionRef.h"
#include "threads/Thread.h"

#include <cstdint>
#include <span>

namespace stillpoint {

/// The leader's hold on a stopped world.
class StoppedWorld {
public:
  /// Every attached thread.
  std::span<Thread *const> threads() const;
  /// Those that have run since the last stop, the leader among them.
  std::span<Thread *const> activeThreads() const;
  /// How many of those wait at a safepoint, and so may help unasked.
  unsigned parkedThreads() const { return Parked; }
  /// Whether there are several cores, and no more threads wanted one when this
  /// stop began. If not, a worker may lose its core in the middle of a phase.
  bool hasCoreForEachThread() const { return HasCoreForEach; }
  /// Time to safepoint; zero unless timeStops was called.
  uint64_t nanosecondsToStop() const { return NanosecondsToStop; }

  /// Runs Work(0) on the leader, and Work(1), Work(2)... on each thread that
  /// joins before Work(0) returns, up to \p MaxWorkers in all. Returns when
  /// all that joined have left, and never waits for one to come. So Work(0)
  /// must be able to do everything, and a late joiner may find nothing to do.
  /// What came before the call happens before each Work, and those before the
  /// return.
  void runParallel(unsigned MaxWorkers, FunctionRef<void(unsigned)> Work);

  /// Only threads that are still spinning join a phase by themselves. Work(0)
  /// calls this when the job proves worth a wake-up (some 50 microseconds), to
  /// fill the phase with sleeping threads or else the runtime's own helpers.
  void recruit();

private:
  friend class World;
  StoppedWorld() = default;

  unsigned Parked = 0;
  bool HasCoreForEach = false;
  uint64_t NanosecondsToStop = 0;
};

/// Stops every other thread, runs \p Body and restarts them. If another stop
/// gets in first, waits for that to end and returns false. The caller is
/// running, and this is a safepoint.
bool tryStopTheWorld(FunctionRef<void(StoppedWorld &)> Body);

inline void stopTheWorld(FunctionRef<void(StoppedWorld &)> Body) {
  while (!tryStopTheWorld(Body)) {
  }
}

/// Makes stops measure nanosecondsToStop.
void timeStops();

/// How long a stop waits before it names the threads that it is waiting for.
void setSafepointPatience(uint64_t Milliseconds);

/// Runs startCollector if nothing has yet.
void startRuntime();

/// Keeps stops, and other holders, out without stopping anybody. Any thread
/// may take it; for a running one that is a safepoint. Hold it briefly, and
/// reach no safepoint meanwhile.
class WorldLock {
public:
  WorldLock();
  ~WorldLock();
  WorldLock(const WorldLock &) = delete;
  WorldLock &operator=(const WorldLock &) = delete;
};

/// For assertions: whether some thread holds a WorldLock or leads a stop, and
/// whether the threads of that stop have all arrived.
bool isWorldHeld();
bool isWorldStopped();

} // namespace stillpoint

#endif
