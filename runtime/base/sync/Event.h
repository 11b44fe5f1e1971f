// Waiting for a condition: spin a bounded time, then sleep on a futex.
#ifndef STILLPOINT_RUNTIME_BASE_SYNC_EVENT_H
#define STILLPOINT_RUNTIME_BASE_SYNC_EVENT_H

#include "base/os/Futex.h"
#include "base/sync/FunctionRef.h"

#include <atomic>
#include <cstdint>

namespace stillpoint {

inline constexpr unsigned CacheLineBytes = 64;

/// How the waits at one barrier ended. Give it static storage: it joins the
/// list at first() when it first counts.
class WaitStatistics {
public:
  constexpr explicit WaitStatistics(const char *Name) : Name(Name) {}

  const char *name() const { return Name; }
  uint64_t spun() const { return Spun.load(std::memory_order_relaxed); }
  uint64_t slept() const { return Slept.load(std::memory_order_relaxed); }
  void count(bool DidSleep);

  static const WaitStatistics *first();
  const WaitStatistics *next() const { return Next; }

private:
  const char *Name;
  const WaitStatistics *Next = nullptr;
  std::atomic<bool> Listed = false;
  std::atomic<uint64_t> Spun = 0;
  std::atomic<uint64_t> Slept = 0;
};

/// Called by each waiter after its wait, with times from os::nanoseconds.
using WaitObserver = void (*)(const WaitStatistics &Barrier, uint64_t Begin,
                              uint64_t End, bool DidSleep);
void observeWaits(WaitObserver Observer);

/// Says how many threads want a core. Nobody spins while they outnumber the
/// usable cores, since the spinner may hold the core that it is waiting for.
void setCompetingThreads(unsigned Count);
bool spinningPays();

/// Wakes threads that wait for some condition on other atomic words.
///
/// The notifier makes the condition true and then notifies. Both sides fence
/// between their write (the condition; Sleepers) and their read (Sleepers; the
/// condition), so one sees the other and no wake-up is lost. The condition's
/// own loads and stores order everything else.
class Event {
public:
  using Condition = FunctionRef<bool()>;

  /// Returns once \p Done does. A wait that is over at once is not counted.
  template <typename ConditionFn>
  void await(const ConditionFn &Done, WaitStatistics &Statistics) {
    if (!Done())
      spinThenSleep(Done, Statistics);
  }

  /// The two halves of await. Each returns whether \p Done came true; a sleep
  /// with a time limit may give up early.
  static bool spin(Condition Done);
  bool sleep(Condition Done, uint64_t Nanoseconds = os::Forever);
  /// Like spin, but lets any other thread have the core. A core that goes idle
  /// instead is slow to wake, and the system then queues threads on a busy one.
  /// The caller may lose a whole time slice, so no pause may be waiting for it.
  static bool yield(Condition Done);

  /// Neither makes a system call unless somebody sleeps.
  void notifyOne();
  void notifyAll();

  unsigned sleepers() const { return Sleepers.load(std::memory_order_relaxed); }
  void resetAfterFork() { Sleepers.store(0, std::memory_order_relaxed); }

private:
  void spinThenSleep(Condition Done, WaitStatistics &Statistics);
  bool advance();

  os::FutexWord Sequence = 0;
  std::atomic<uint32_t> Sleepers = 0;
};

/// Counts, and shows to the observer, a wait that is made of its own steps.
class TimedWait {
public:
  explicit TimedWait(WaitStatistics &Statistics);
  void finish(bool DidSleep);

private:
  WaitStatistics &Statistics;
  WaitObserver Observer;
  uint64_t Begin;
};

} // namespace stillpoint

#endif
