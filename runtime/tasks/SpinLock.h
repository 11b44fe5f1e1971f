#ifndef STILLPOINT_RUNTIME_TASKS_SPINLOCK_H
#define STILLPOINT_RUNTIME_TASKS_SPINLOCK_H

#include "arch/Processor.h"
#include "base/Assert.h"

#include <atomic>
#include <thread>

namespace stillpoint::tasks {

/// For short sections with no safepoint. All zero when free, and it may then be
/// moved, so it can be part of a heap object.
class SpinLock {
public:
  void lock() {
    while (Held.exchange(true, std::memory_order_acquire)) [[unlikely]]
      waitUntilFree();
  }
  void unlock() {
    STILL_ASSERT(Held.load(std::memory_order_relaxed),
                 "only a held lock is released");
    Held.store(false, std::memory_order_release);
  }

private:
  /// After this many the holder has probably lost its core.
  static constexpr unsigned SpinsBeforeYield = 128;

  [[gnu::noinline]] void waitUntilFree() const {
    for (unsigned Spins = 0; Held.load(std::memory_order_relaxed); ++Spins)
      Spins < SpinsBeforeYield ? arch::relax() : std::this_thread::yield();
  }

  std::atomic<bool> Held = false;
};

} // namespace stillpoint::tasks

#endif
