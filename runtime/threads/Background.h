// A thread of the runtime's own that exists only while it has work.
#ifndef STILLPOINT_RUNTIME_THREADS_BACKGROUND_H
#define STILLPOINT_RUNTIME_THREADS_BACKGROUND_H

#include "base/sync/Event.h"

#include <functional>

namespace stillpoint::gc {

/// Never destroyed. Its thread ends after a while with no call, so that it
/// keeps no process alive.
class BackgroundThread {
public:
  /// \p Job runs as a running thread, and must reach safepoints.
  explicit BackgroundThread(std::function<void()> Job) : Job(std::move(Job)) {}

  /// Has the job start again after this, if the system has a thread to spare.
  /// What came before the call happens before that.
  void call();
  void resetAfterFork();

private:
  enum class Status : uint8_t { Absent, Called, Answered };

  void serve();

  std::function<void()> Job;
  std::atomic<Status> State = Status::Absent;
  Event Bell;
};

} // namespace stillpoint::gc

#endif
