// The workers of one run. Team.cpp tells the protocol.
#ifndef STILLPOINT_RUNTIME_TASKS_TEAM_H
#define STILLPOINT_RUNTIME_TASKS_TEAM_H

#include "base/sync/Event.h"
#include "tasks/Scheduler.h"
#include "tasks/SpinLock.h"
#include "threads/Thread.h"

#include <stillpoint/handles.h>

#include <list>
#include <string>
#include <vector>

namespace stillpoint::tasks {

class Team;

/// Belongs to its thread, but for the last three members.
struct alignas(CacheLineBytes) Worker {
  Team *Owner = nullptr;
  unsigned Index = 0;
  Thread *Self = nullptr;
  /// Taken from the scheduler, and on its way to the stack that will run it. No
  /// safepoint comes while it is here.
  std::optional<Task> Next;
  /// Carriers with no step on them.
  std::vector<Carrier *> Spares;
  /// How long to hold off before looking for work, in nanoseconds.
  uint64_t Reluctance = 0;

  /// Whoever clears this must wake the worker, and may touch HasThread.
  std::atomic<bool> Asleep = false;
  bool HasThread = false;
  Event Alarm;
};

/// Serves one run after another, and is never destroyed.
class Team {
public:
  Team(SchedulerFactory &MakeScheduler, unsigned Size);

  unsigned size() const { return Workers.size(); }
  Scheduler &scheduler() const { return *Policy; }

  /// As still_try_run. The calling thread becomes worker 0.
  int run(StillAction First, StillRef Environment, StillFailure &Failure);

  void submit(const Worker &From, Task Ready) {
    Policy->push(From.Index, Ready);
    wakeIfNobodySearches();
  }

  /// Keeps the run from ending, unless it has. Any thread may call these.
  [[nodiscard]] bool enter();
  void leave();
  /// For a thread that is not one of the workers. Stands for its leave().
  void submitFromOutside(Carrier &Woken);

  /// Makes the run drop its tasks. The first call gives the cause.
  void fail(StillFailureCause Why, std::string Message,
            StillRef Exception = nullptr);
  bool hasFailed() const { return Cause.load(std::memory_order_relaxed) != 0; }

private:
  void serve(Worker &Self);
  void dispatch(Worker &Self);
  Carrier &takeSpare(Worker &Self);
  void keepSpare(Worker &Self, Carrier &Spare);
  void dropStrandedSteps();

  bool isOverFor(const Worker &Self) const;
  bool hasTasks() const;
  bool search(Worker &Self);
  bool spinForTask(Worker &Self);
  void pause(Worker &Self, uint64_t Nanoseconds);
  bool trySteal(Worker &Self);
  void sleep(Worker &Self);
  bool wake(Worker &Sleeper);
  void wakeOne();
  void wakeIfNobodySearches() {
    if (Sleeping.load(std::memory_order_relaxed) != 0 &&
        Searching.load(std::memory_order_relaxed) == 0) [[unlikely]]
      wakeOne();
  }

  const std::unique_ptr<Scheduler> Policy;
  std::vector<Worker> Workers;
  /// Zero, or a StillFailureCause. Whoever sets it writes the next two.
  std::atomic<int> Cause = 0;
  std::string FailureMessage;
  Persistent<void> FailureException;

  alignas(CacheLineBytes) std::atomic<int> Sleeping = 0;
  alignas(CacheLineBytes) std::atomic<int> Searching = 0;
  alignas(CacheLineBytes) std::atomic<unsigned> Busy = 0;

  /// Guards the rest, though anybody may read HasArrivals.
  alignas(CacheLineBytes) SpinLock Lock;
  std::list<Carrier> Carriers;
  /// Woken from outside. Each holds one count of Busy.
  std::vector<Carrier *> Arrivals;
  std::atomic<bool> HasArrivals = false;
};

} // namespace stillpoint::tasks

#endif
