#include "base/os/Futex.h"

#if defined(STILL_PORTABLE_WAIT) || !(defined(__linux__) || defined(_WIN32))

#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace stillpoint::os {
namespace {

/// Words share these, so every wake is a wake of all.
struct WaitQueue {
  std::mutex Lock;
  std::condition_variable Changed;
};
using WaitQueues = std::array<WaitQueue, 61>;

/// Never destroyed: threads still wait while the process exits.
WaitQueues *&waitQueues() {
  static auto *Queues = new WaitQueues;
  return Queues;
}

WaitQueue &queueOf(const FutexWord &Word) {
  WaitQueues &Queues = *waitQueues();
  return Queues[reinterpret_cast<uintptr_t>(&Word) % Queues.size()];
}

} // namespace

void futexWait(FutexWord &Word, uint32_t Expected, uint64_t Nanoseconds) {
  WaitQueue &Queue = queueOf(Word);
  std::unique_lock Guard(Queue.Lock);
  if (Word.load(std::memory_order_relaxed) != Expected)
    return;
  if (Nanoseconds == Forever)
    Queue.Changed.wait(Guard);
  else
    Queue.Changed.wait_for(Guard, std::chrono::nanoseconds(Nanoseconds));
}

void futexWakeOne(FutexWord &Word) { futexWakeAll(Word); }

void futexWakeAll(FutexWord &Word) {
  WaitQueue &Queue = queueOf(Word);
  // A waiter that read the old value is asleep by the time we have the lock.
  std::scoped_lock Guard(Queue.Lock);
  Queue.Changed.notify_all();
}

void resetFutexesAfterFork() { waitQueues() = new WaitQueues; }

} // namespace stillpoint::os

#elif defined(_WIN32)

#include <windows.h>

namespace stillpoint::os {

void futexWait(FutexWord &Word, uint32_t Expected, uint64_t Nanoseconds) {
  constexpr uint64_t PerMillisecond = 1'000'000;
  WaitOnAddress(&Word, &Expected, sizeof(Expected),
                Nanoseconds == Forever
                    ? INFINITE
                    : (Nanoseconds + PerMillisecond - 1) / PerMillisecond);
}

void futexWakeOne(FutexWord &Word) { WakeByAddressSingle(&Word); }
void futexWakeAll(FutexWord &Word) { WakeByAddressAll(&Word); }
void resetFutexesAfterFork() {}

} // namespace stillpoint::os

#else

#include <climits>
#include <ctime>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace stillpoint::os {

void futexWait(FutexWord &Word, uint32_t Expected, uint64_t Nanoseconds) {
  constexpr uint64_t PerSecond = 1'000'000'000;
  timespec Limit{static_cast<time_t>(Nanoseconds / PerSecond),
                 static_cast<long>(Nanoseconds % PerSecond)};
  syscall(SYS_futex, &Word, FUTEX_WAIT_PRIVATE, Expected,
          Nanoseconds == Forever ? nullptr : &Limit);
}

void futexWakeOne(FutexWord &Word) {
  syscall(SYS_futex, &Word, FUTEX_WAKE_PRIVATE, 1);
}

void futexWakeAll(FutexWord &Word) {
  syscall(SYS_futex, &Word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void resetFutexesAfterFork() {}

} // namespace stillpoint::os

#endif
