// A lightweight thread: a stack of its own, which any thread may run for a
// while.
#ifndef STILLPOINT_RUNTIME_FIBERS_FIBER_H
#define STILLPOINT_RUNTIME_FIBERS_FIBER_H

#include "fibers/Context.h"
#include "fibers/StackMemory.h"

#include <atomic>

namespace stillpoint {

/// Every member needs a running thread, and none is a safepoint. A fiber
/// belongs to whoever has resumed it; the program orders one resume after
/// another.
class Fiber {
public:
  enum class Status : uint8_t { Suspended, Running, Finished };

  /// Zero \p StackBytes means the fiber_stack option.
  explicit Fiber(size_t StackBytes = 0);
  /// Drops whatever frames are left.
  virtual ~Fiber();

  /// The innermost one that the calling thread is running, if any.
  static Fiber *current();

  /// Runs this fiber until it suspends or finishes.
  void resume();

  /// Returns to the resumer of this fiber, which is the current one or one that
  /// has resumed it. Those in between are suspended and resumed along with it.
  void suspend() { leave(Status::Suspended); }

  Status status() const { return State.load(std::memory_order_acquire); }

  /// Whether a program made this one, through <stillpoint/fibers.h>.
  virtual bool isPublic() const { return false; }

private:
  virtual void run() = 0;
  static void start() noexcept;
  void leave(Status Next);

  StackMemory Memory;
  Stack Frames;
  Context Own;
  /// Where the resumer waits, and the fiber that it is on.
  Context Resumer;
  Fiber *Outer = nullptr;
  /// While suspended: the fiber that goes on at the next resume.
  Fiber *Innermost = this;
  Status Leaving = Status::Suspended;
  /// Released once the thread is off the stack, so that another may take it.
  std::atomic<Status> State = Status::Suspended;
};

} // namespace stillpoint

#endif
