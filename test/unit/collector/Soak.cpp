// soak SECONDS: runs the model on threads that come and go, with object sizes
// that keep changing, and fails unless memory stays flat.
#include "Model.h"

#include <stillpoint/runtime.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include <malloc.h>

using namespace stillpoint::test;

/// Leaves out what the models have freed, which is most of what malloc holds.
static double residentMebibytes() {
  malloc_trim(0);
  double Pages = 0;
  std::ifstream("/proc/self/statm") >> Pages >> Pages;
  return Pages / 256;
}

int main(int Count, char **Arguments) {
  using Clock = std::chrono::steady_clock;
  const std::chrono::duration<double> Length(
      Count == 2 ? std::stod(Arguments[1]) : 1200);
  declareEncoding(Values::Interior);
  std::array<double, 10> Peaks{};
  uint64_t Seed = 0;
  const Clock::time_point Begin = Clock::now();
  for (size_t Part = 0; Part < Peaks.size(); ++Part) {
    StillStats Stats{};
    uint64_t HeapPeak = 0;
    while (Clock::now() - Begin < Length * (Part + 1) / Peaks.size()) {
      std::vector<std::jthread> Threads(1 + (Seed % 5));
      for (std::jthread &Each : Threads) {
        ++Seed;
        Each = std::jthread(runModel,
                            ModelRun{Seed, 60000, 4096, 2U << (Seed / 16 % 6)});
      }
      Threads.clear();
      Seed += Seed / 7 % 2;
      Peaks[Part] = std::max(Peaks[Part], residentMebibytes());
      still_get_stats(&Stats);
      HeapPeak = std::max(HeapPeak, Stats.heap_bytes);
    }
    const struct mallinfo2 Native = mallinfo2();
    std::printf(
        "tenth %zu: at most %.0f MiB resident and %s of heap, and %zu KiB "
        "from malloc; %s MiB allocated and %s major cycles so far\n",
        Part + 1, Peaks[Part], std::to_string(HeapPeak >> 20).c_str(),
        (Native.uordblks + Native.hblkhd) >> 10,
        std::to_string(Stats.allocated_bytes >> 20).c_str(),
        std::to_string(Stats.major_collections).c_str());
    std::fflush(stdout);
  }
  const double Early = *std::max_element(Peaks.begin(), Peaks.begin() + 3);
  const double Late = *std::max_element(Peaks.end() - 3, Peaks.end());
  return Late <= 1.2 * Early ? 0 : 1;
}
