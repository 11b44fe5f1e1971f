#include "Model.h"
#include "Harness.h"

#include <csignal>
#include <thread>

#include <sys/time.h>

namespace stillpoint::test {
namespace {

void playOnThreads(const char *Options, Values Kind, unsigned Threads,
                   unsigned Steps, unsigned Roots = 256,
                   bool UsesEdge = false) {
  // For long runs by hand.
  const char *More = std::getenv("MODEL_OPTIONS");
  useOptions((std::string(Options) + ":" + (More ? More : "")).c_str());
  declareEncoding(Kind);
  const char *Seed = std::getenv("MODEL_SEED");
  const uint64_t First = Seed ? 100 * std::stoull(Seed) : 1;
  std::vector<std::jthread> Running;
  Running.reserve(Threads);
  for (unsigned I = 0; I < Threads; ++I)
    Running.emplace_back([=] {
      EXPECT_GT(runModel({.Seed = First + I,
                          .Steps = UnderThreadSanitizer ? Steps / 5 : Steps,
                          .Roots = Roots,
                          .UsesEdge = UsesEdge}),
                0U);
    });
}

TEST(Model, InteriorPointers) {
  auto HasSlicedCycle = [] {
    return currentStats().major_slices > currentStats().major_collections;
  };
  // When the first cycle comes depends on how the threads are scheduled.
  unsigned Rounds = 0;
  do
    playOnThreads("nursery=64K:pause=20", Values::Interior, 3, 40000, 1024);
  while (!HasSlicedCycle() && ++Rounds < 20);
  EXPECT_TRUE(HasSlicedCycle());
}

TEST(Model, ConcurrentMarking) {
  playOnThreads("nursery=32K:overhead=10", Values::OddStarts, 1, 150000, 4096);
  EXPECT_GT(currentStats().major_collections, 0U);
}

TEST(Model, LowTags) {
  playOnThreads("workers=4", Values::LowTags, 4, 30000, 2048);
}

TEST(Model, NanBoxesVerified) {
  playOnThreads("verify=1:nursery=128K", Values::NanBoxes, 2, 15000);
}

TEST(Model, Stress) {
  playOnThreads("stress=1:verify=1", Values::Interior, 2, 1200, 32);
  EXPECT_GT(currentStats().evacuated_bytes, 0U);
}

constexpr bool WithEdge = true;

TEST(Model, EdgeInSlices) {
  playOnThreads("nursery=64K:pause=20", Values::Interior, 3, 40000, 1024,
                WithEdge);
  EXPECT_GT(currentStats().exposed_bytes, 0U);
}

TEST(Model, EdgeWithConcurrentMarking) {
  playOnThreads("nursery=128K:overhead=10", Values::OddStarts, 1, 150000, 4096,
                WithEdge);
  EXPECT_GT(currentStats().major_collections, 0U);
}

TEST(Model, EdgeWithEverythingExposed) {
  useOptions("nursery=64K:pause=50:workers=2");
  declareEncoding(Values::Interior);
  runModel({.Steps = UnderThreadSanitizer ? 20000U : 100000U,
            .Roots = 1024,
            .UsesEdge = true,
            .ExposesAll = true});
  EXPECT_GT(currentStats().major_collections, 0U);
}

TEST(Model, EdgeWithLowTags) {
  playOnThreads("workers=4", Values::LowTags, 4, 30000, 2048, WithEdge);
}

TEST(Model, EdgeWithNanBoxesVerified) {
  playOnThreads("verify=1:nursery=128K", Values::NanBoxes, 2, 15000, 256,
                WithEdge);
}

TEST(Model, EdgeUnderStress) {
  playOnThreads("stress=1:verify=1", Values::Interior, 2, 1200, 32, WithEdge);
}

TEST(Model, SpuriousWakeUpsAndSignals) {
  struct sigaction Action{};
  Action.sa_handler = [](int) {};
  sigaction(SIGALRM, &Action, nullptr);
  const itimerval Often = {{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &Often, nullptr);
  injectFaults({.FutexWait = 2});
  playOnThreads("nursery=32K", Values::Interior, 6, 10000);
  EXPECT_GT(injectedFaults().FutexWait, 0U);
}

TEST(Model, NoticesAMissingBarrier) {
  auto Play = [](const char *Options) {
    useOptions(Options);
    declareEncoding(Values::Interior);
    runModel({.Steps = 20000, .SkipsBarrier = true});
  };
  EXPECT_DEATH(Play("nursery=16K"), "model: |corrupt");
  EXPECT_DEATH(Play("nursery=16K:verify=1"), "stored with no write barrier");
}

} // namespace
} // namespace stillpoint::test
