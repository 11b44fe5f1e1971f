// barriers THREADS: the time of one round of a barrier, for three ways to wait.
// The first is the runtime's.
#include "arch/Processor.h"
#include "base/os/System.h"
#include "base/sync/Event.h"

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

using namespace stillpoint;

namespace {

struct SpinThenFutex {
  void await(Event::Condition Done) {
    static WaitStatistics Waits("benchmark");
    Changed.await(Done, Waits);
  }
  void notify() { Changed.notifyAll(); }

  Event Changed;
};

struct ConditionVariable {
  void await(Event::Condition Done) {
    std::unique_lock Guard(Lock);
    Changed.wait(Guard, Done);
  }
  void notify() {
    std::unique_lock(Lock).unlock();
    Changed.notify_all();
  }

  std::mutex Lock;
  std::condition_variable Changed;
};

/// With the constants of OCaml's spin-wait.
struct SleepWithBackOff {
  static void await(Event::Condition Done) {
    for (int Spins = 0; Spins < 1000 && !Done(); ++Spins)
      arch::relax();
    for (std::chrono::nanoseconds Nap(10'000); !Done(); Nap += Nap / 4)
      std::this_thread::sleep_for(Nap);
  }
  static void notify() {}
};

template <typename Waiting> void measure(const char *Name, unsigned Threads) {
  constexpr uint64_t Nanoseconds = 200'000'000;
  Waiting Wait;
  alignas(CacheLineBytes) std::atomic<unsigned> Arrived = 0;
  alignas(CacheLineBytes) std::atomic<uint64_t> Round = 0;
  std::atomic<uint64_t> LastRound = UINT64_MAX;
  uint64_t Begin = 0;
  uint64_t End = 0;
  auto Run = [&] {
    for (uint64_t Mine = 0; Mine <= LastRound.load(); ++Mine) {
      if (Arrived.fetch_add(1) + 1 < Threads) {
        Wait.await([&] { return Round.load() != Mine; });
        continue;
      }
      Arrived.store(0, std::memory_order_relaxed);
      if (Mine == 0)
        Begin = os::nanoseconds();
      else if (Mine % 16 == 0 &&
               (End = os::nanoseconds()) - Begin > Nanoseconds)
        LastRound.store(Mine);
      Round.store(Mine + 1, std::memory_order_release);
      Wait.notify();
    }
  };
  std::vector<std::thread> All(Threads);
  for (std::thread &Each : All)
    Each = std::thread(Run);
  for (std::thread &Each : All)
    Each.join();
  std::printf("%s: %.3f us\n", Name, (End - Begin) / 1e3 / LastRound.load());
}

} // namespace

int main(int Count, char **Arguments) {
  if (Count != 2)
    return 2;
  const unsigned Threads = std::stoi(Arguments[1]);
  setCompetingThreads(Threads);
  measure<SpinThenFutex>("spin then futex", Threads);
  measure<ConditionVariable>("condition variable", Threads);
  measure<SleepWithBackOff>("sleep with back-off", Threads);
}
