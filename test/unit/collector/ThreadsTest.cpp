#include "Harness.h"

#include <latch>
#include <thread>

#include <sys/wait.h>

namespace stillpoint::test {
namespace {

TEST(Threads, AThousandKeepTheirLists) {
  constexpr int Count = UnderThreadSanitizer ? 50 : 1000;
  std::latch Built(Count);
  std::latch Collected(1);
  std::vector<std::jthread> Threads(Count);
  for (std::jthread &Each : Threads)
    Each = std::jthread([&] {
      Persistent<Cell> Own;
      cooperatively([&] { Own.set(newList(100)); });
      Built.count_down();
      Collected.wait();
      cooperatively([&] { EXPECT_TRUE(isListOf(Own.get(), 100)); });
    });
  Built.wait();
  still_collect();
  EXPECT_GE(currentStats().live_bytes, Count * 100 * sizeof(Cell));
  Collected.count_down();
}

TEST(Threads, ForkLeavesAWorkingChild) {
  useOptions(UnderThreadSanitizer ? "workers=1" : "");
  Persistent<Cell> Root;
  cooperatively([&] { Root.set(newList(1000)); });
  std::jthread Busy([](const std::stop_token &Stop) {
    while (!Stop.stop_requested())
      cooperatively([] { newList(1000, 200); });
  });
  for (int I = 0; I < 5; ++I) {
    const pid_t Child = fork();
    if (Child == 0)
      cooperatively([&] {
        Cell *Own = newList(8000, 1000);
        still_collect();
        _exit(isListOf(Root.get(), 1000) && isListOf(Own, 8000) ? 0 : 1);
      });
    int Status = -1;
    waitpid(Child, &Status, 0);
    EXPECT_EQ(Status, 0);
  }
}

TEST(Threads, ALateOneIsNamed) {
  useOptions("patience=10");
  testing::internal::CaptureStderr();
  std::latch Inside(1);
  std::jthread Late([&] {
    pthread_setname_np(pthread_self(), "laggard");
    cooperatively([&] {
      Inside.count_down();
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
    });
  });
  Inside.wait();
  still_collect();
  EXPECT_NE(testing::internal::GetCapturedStderr().find(
                "(laggard) has kept a collection waiting"),
            std::string::npos);
}

} // namespace
} // namespace stillpoint::test
