#include "base/sync/Event.h"

#include "arch/Processor.h"
#include "base/os/System.h"

#include <thread>

namespace stillpoint {
namespace {

/// A sleep and wake-up cost some 50 microseconds on an idle core, so spinning
/// for about that long is never worse than twice the best choice.
constexpr uint64_t SpinNanoseconds = 50'000;
/// Most waits end before the clock has been read at all.
constexpr unsigned SpinsPerClockRead = 64;

std::atomic<const WaitStatistics *> AllStatistics = nullptr;
std::atomic<WaitObserver> CurrentObserver = nullptr;
std::atomic<bool> Oversubscribed = false;

} // namespace

void WaitStatistics::count(bool DidSleep) {
  (DidSleep ? Slept : Spun).fetch_add(1, std::memory_order_relaxed);
  if (Listed.load(std::memory_order_relaxed) || Listed.exchange(true))
    return;
  Next = AllStatistics.load();
  while (!AllStatistics.compare_exchange_weak(Next, this)) {
  }
}

const WaitStatistics *WaitStatistics::first() { return AllStatistics.load(); }

void observeWaits(WaitObserver Observer) { CurrentObserver.store(Observer); }

void setCompetingThreads(unsigned Count) {
  bool Now = Count > os::usableCores();
  if (Oversubscribed.load(std::memory_order_relaxed) != Now)
    Oversubscribed.store(Now, std::memory_order_relaxed);
}

bool spinningPays() {
  return !Oversubscribed.load(std::memory_order_relaxed) &&
         os::usableCores() > 1;
}

bool Event::spin(Condition Done) {
  uint64_t Deadline = 0;
  while (spinningPays()) {
    for (unsigned I = 0; I < SpinsPerClockRead; ++I) {
      if (Done())
        return true;
      arch::relax();
    }
    uint64_t Now = os::nanoseconds();
    if (Deadline == 0)
      Deadline = Now + SpinNanoseconds;
    else if (Now >= Deadline)
      break;
  }
  return Done();
}

bool Event::yield(Condition Done) {
  if (os::hasCoreQuota())
    return Done();
  const uint64_t Deadline = os::nanoseconds() + SpinNanoseconds;
  while (!Done()) {
    if (!os::isBefore(Deadline))
      return false;
    std::this_thread::yield();
  }
  return true;
}

bool Event::sleep(Condition Done, uint64_t Nanoseconds) {
  Sleepers.fetch_add(1);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  bool Finished = false;
  for (bool MayWait = true;; MayWait = Nanoseconds == os::Forever) {
    uint32_t Seen = Sequence.load(std::memory_order_acquire);
    Finished = Done();
    if (Finished || !MayWait)
      break;
    os::futexWait(Sequence, Seen, Nanoseconds);
  }
  Sleepers.fetch_sub(1, std::memory_order_relaxed);
  return Finished;
}

void Event::spinThenSleep(Condition Done, WaitStatistics &Statistics) {
  TimedWait Wait(Statistics);
  bool MustSleep = !spin(Done);
  if (MustSleep)
    sleep(Done);
  Wait.finish(MustSleep);
}

bool Event::advance() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (sleepers() == 0)
    return false;
  Sequence.fetch_add(1, std::memory_order_release);
  return true;
}

void Event::notifyOne() {
  if (advance())
    os::futexWakeOne(Sequence);
}

void Event::notifyAll() {
  if (advance())
    os::futexWakeAll(Sequence);
}

TimedWait::TimedWait(WaitStatistics &Statistics)
    : Statistics(Statistics),
      Observer(CurrentObserver.load(std::memory_order_acquire)),
      Begin(Observer ? os::nanoseconds() : 0) {}

void TimedWait::finish(bool DidSleep) {
  Statistics.count(DidSleep);
  if (Observer)
    Observer(Statistics, Begin, os::nanoseconds(), DidSleep);
}

} // namespace stillpoint
