// A fiber that runs steps, and holds one while it waits.
#ifndef STILLPOINT_RUNTIME_TASKS_CARRIER_H
#define STILLPOINT_RUNTIME_TASKS_CARRIER_H

#include "fibers/Fiber.h"
#include "tasks/Team.h"

#include <list>
#include <memory>
#include <vector>

namespace stillpoint::tasks {

class Waiter;

/// Belongs to the worker that runs it. Others may call signal() and wake().
class Carrier final : public Fiber {
public:
  explicit Carrier(Team &Owner) : Owner(Owner) {}

  /// The one that the calling thread is running, if any. Safe to ask again
  /// after a wait; Running itself is not, since its address may have been kept.
  static Carrier *current();
  static constinit thread_local Carrier *Running;

  Team &team() const { return Owner; }
  void submit(Task Ready) const { Owner.submit(*Host, Ready); }

  /// Goes on with its step, or else starts on the worker's next task.
  void runOn(Worker &Self);

  /// Suspends the step until one call of wake, which may have come already.
  void park() { suspend(); }

  /// Called by the worker that has left a parked carrier, and by its waker.
  /// Tells the second of them that it may be queued.
  [[nodiscard]] bool signal() {
    return Signals.fetch_add(1, std::memory_order_acq_rel) % 2 == 1;
  }

  /// Wakes a parked carrier of the same team.
  void wake(Carrier &Parked) const {
    if (Parked.signal())
      submit(Task(Parked));
  }

  /// Ends the step, and the run, with an error.
  [[noreturn]] void fail(StillFailureCause Why, std::string Message,
                         StillRef Exception = nullptr);

  void fork(StillAction Action, StillRef Environment) {
    if (OpenForks == Jobs.size()) [[unlikely]]
      addJob();
    Job &Forked = *Jobs[OpenForks++];
    Forked.Action = Action;
    submit(Task(Forked, Environment));
  }

  bool reclaimFork() {
    const Job &Forked = newestFork();
    if (Forked.Started.load(std::memory_order_relaxed) ||
        !Owner.scheduler().retract(Host->Index, Forked)) [[unlikely]]
      return false;
    --OpenForks;
    return true;
  }

  void awaitFork();

  /// False while it is between steps.
  bool HasStep = false;
  /// Set while the step waits for an item.
  Waiter *Waiting = nullptr;
  /// In its team's list.
  std::list<Carrier>::iterator Position;

private:
  void run() override;
  void runTasks();
  void runTask(Task Ready);
  void addJob();

  Job &newestFork() const {
    if (OpenForks == 0) [[unlikely]]
      fatal("a step joined a fork that it had not made");
    return *Jobs[OpenForks - 1];
  }

  Team &Owner;
  Worker *Host = nullptr;
  /// The first OpenForks have not been joined.
  std::vector<std::unique_ptr<Job>> Jobs;
  size_t OpenForks = 0;
  std::atomic<unsigned> Signals = 0;
};

} // namespace stillpoint::tasks

#endif
