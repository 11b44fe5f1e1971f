// A scheduling policy: where ready tasks wait, and which runs next.
//
// To add one, write a file that defines its factory, and name it in the table
// in Run.cpp and among the choices of the scheduler option.
#ifndef STILLPOINT_RUNTIME_TASKS_SCHEDULER_H
#define STILLPOINT_RUNTIME_TASKS_SCHEDULER_H

#include "tasks/Task.h"

#include <stillpoint/native.h>

#include <memory>
#include <optional>

namespace stillpoint::tasks {

/// Workers are numbered from zero, and each passes its own number. No member
/// may reach a safepoint.
class Scheduler {
public:
  virtual ~Scheduler() = default;

  virtual void push(unsigned Worker, Task Ready) = 0;

  /// Fails only if every task that \p Worker pushed has been taken by somebody.
  virtual std::optional<Task> take(unsigned Worker) = 0;

  /// For a worker that take has failed: a task that another worker pushed.
  virtual std::optional<Task> steal(unsigned Worker) { return take(Worker); }

  /// Removes a fork that is about to be joined. May fail for any reason.
  virtual bool retract(unsigned Worker, const Job &Forked) = 0;

  /// A cheap hint, for any thread, that steal would succeed.
  virtual bool hasTasks() const = 0;

  /// Reports the words of the queued tasks. The world is stopped.
  virtual void visitRoots(StillRoots *Roots) = 0;

  /// Whether a step starts on an empty stack, and not on the one that ran the
  /// step before it.
  virtual bool hasStackPerStep() const { return false; }
};

using SchedulerFactory = std::unique_ptr<Scheduler>(unsigned Workers);
SchedulerFactory makePoolScheduler, makeStealScheduler, makeThreadsScheduler;

} // namespace stillpoint::tasks

#endif
