// The invariants that many parts of the collector share, as assertions.
#ifndef STILLPOINT_RUNTIME_HEAP_INVARIANTS_H
#define STILLPOINT_RUNTIME_HEAP_INVARIANTS_H

#include "base/Assert.h"
#include "threads/NoSafepoint.h"
#include "threads/Thread.h"

#include <atomic>
#include <mutex>

namespace stillpoint::gc {

/// Lives on the leader for as long as the collector has the world stopped.
class PauseScope {
public:
  PauseScope() { IsOpen.store(true, std::memory_order_relaxed); }
  ~PauseScope() { IsOpen.store(false, std::memory_order_relaxed); }
  PauseScope(const PauseScope &) = delete;
  PauseScope &operator=(const PauseScope &) = delete;

  static bool isOpen() { return IsOpen.load(std::memory_order_relaxed); }

private:
  /// The stop protocol orders it for every thread that may ask.
  static inline constinit std::atomic<bool> IsOpen = false;
};

#define STILL_ASSERT_STOPPED()                                                 \
  STILL_ASSERT(::stillpoint::gc::PauseScope::isOpen(),                         \
               "the world must be stopped")
#define STILL_ASSERT_RUNNING()                                                 \
  STILL_ASSERT(::stillpoint::Thread::current().isRunning(),                    \
               "the caller must be a running thread")

/// A mutex under which no safepoint lies. A stopped thread therefore never
/// holds one, and the leader of a pause may use what it guards without it.
class LeafMutex {
public:
  void lock() {
    Inner.lock();
    NoSafepointScope::enter();
    if constexpr (AssertionsAreOn)
      Holder.store(&Thread::current(), std::memory_order_relaxed);
  }
  void unlock() {
    if constexpr (AssertionsAreOn)
      Holder.store(nullptr, std::memory_order_relaxed);
    NoSafepointScope::leave();
    Inner.unlock();
  }

  /// Whether the caller holds it. Only assertions may ask.
  bool isHeld() const {
    return Holder.load(std::memory_order_relaxed) == &Thread::current();
  }

private:
  std::mutex Inner;
  std::atomic<const Thread *> Holder = nullptr;
};

/// States one invariant of a check() function. The option verify=1 runs those
/// in every build.
inline void require(bool Holds, const char *Invariant) {
  if (!Holds) [[unlikely]]
    fatal("heap verification failed: it is not true that %s", Invariant);
}

} // namespace stillpoint::gc

#endif
