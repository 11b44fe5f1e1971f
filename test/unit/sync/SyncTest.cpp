// Events, the deque and the stop protocol, on a futex and without one.
#include "base/sync/Event.h"
#include "base/sync/WorkDeque.h"
#include "threads/World.h"

#include <stillpoint/threads.h>

#include <gtest/gtest.h>

#include <thread>

namespace stillpoint {
namespace {

TEST(Event, LosesNoWakeUp) {
  static WaitStatistics Waits("test");
  setCompetingThreads(UINT32_MAX);
  Event Changed;
  std::atomic<int> Turn = 0;
  auto Play = [&](int Side) {
    for (int Mine = Side; Mine < 4000; Mine += 2) {
      Changed.await([&] { return Turn == Mine; }, Waits);
      ++Turn;
      Changed.notifyAll();
    }
  };
  std::jthread Other(Play, 1);
  Play(0);
  EXPECT_GT(Waits.slept(), 0U);
  EXPECT_FALSE(spinningPays());
}

TEST(Event, ASleepMayTimeOut) {
  Event Silent;
  EXPECT_FALSE(Silent.sleep([] { return false; }, 1'000'000));
  EXPECT_EQ(Silent.sleepers(), 0U);
}

TEST(Event, AYieldEndsWithItsConditionOrInTime) {
  EXPECT_TRUE(Event::yield([] { return true; }));
  EXPECT_FALSE(Event::yield([] { return false; }));
}

TEST(WorkDeque, GivesOutEachItemOnce) {
  constexpr uintptr_t Items = 20000;
  WorkDeque<uintptr_t> Deque(2);
  std::vector<std::atomic<int>> Taken(Items);
  {
    auto Steal = [&](const std::stop_token &Stop) {
      while (!Stop.stop_requested())
        if (std::optional<uintptr_t> Item = Deque.steal())
          ++Taken[*Item];
    };
    const std::array Thieves = {std::jthread(Steal), std::jthread(Steal)};
    for (uintptr_t I = 0; I < Items; ++I) {
      Deque.push(I);
      if (I % 100 == 99)
        while (std::optional<uintptr_t> Item = Deque.pop())
          ++Taken[*Item];
    }
  }
  EXPECT_TRUE(std::ranges::all_of(Taken, [](int Count) { return Count == 1; }));
}

// The counters are plain, so ThreadSanitizer also checks the ordering.
TEST(World, NobodyRunsDuringAStop) {
  constexpr int Threads = 5;
  constexpr int Rounds = 300;
  std::array<int, Threads> Halves{};
  int Stops = 0;
  auto Check = [&](StoppedWorld &) {
    ++Stops;
    for (int Count : Halves)
      EXPECT_EQ(Count % 2, 0);
  };
  auto Run = [&](int Index) {
    RuntimeScope Running;
    for (int I = 0; I < Rounds / 10; ++I) {
      ++Halves[Index];
      std::this_thread::yield();
      ++Halves[Index];
      Thread::current().blocking([] { std::this_thread::yield(); });
      stopTheWorld(Check);
    }
  };
  {
    std::vector<std::jthread> Parents(Threads);
    for (int I = 0; I < Threads; ++I)
      Parents[I] = std::jthread([&, I] {
        for (int Generation = 0; Generation < 10; ++Generation)
          std::jthread(Run, I).join();
      });
  }
  EXPECT_EQ(Stops, Threads * Rounds);
}

TEST(World, HelpersJoinAPhase) {
  RuntimeScope Running;
  std::array<int, 3> Visits{};
  for (int Round = 0; Round < 50; ++Round)
    stopTheWorld([&](StoppedWorld &World) {
      std::atomic<size_t> Present = 0;
      World.runParallel(Visits.size(), [&](unsigned Lane) {
        ++Visits[Lane];
        ++Present;
        if (Lane == 0)
          for (World.recruit(); Present != Visits.size();)
            std::this_thread::yield();
      });
    });
  EXPECT_EQ(Visits, (std::array{50, 50, 50}));
}

TEST(World, AWaitingThreadDelaysNoStop) {
  uint32_t Word = 0;
  std::jthread Waiter([&] {
    while (std::atomic_ref(Word).load() == 0)
      still_wait(&Word, 0);
  });
  RuntimeScope Running;
  size_t Active = 0;
  for (int I = 0; I < 1000 && Active != 1; ++I) {
    Thread::current().blocking([] { usleep(1000); });
    stopTheWorld([&](StoppedWorld &World) {
      Active = World.threads().size() == 2 ? World.activeThreads().size() : 0;
    });
  }
  EXPECT_EQ(Active, 1U);
  std::atomic_ref(Word).store(1);
  still_wake(&Word, 1);
  Thread::current().blocking([&] { Waiter.join(); });
}

} // namespace
} // namespace stillpoint
