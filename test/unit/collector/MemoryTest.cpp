#include "Harness.h"

#include "policy/Pacing.h"

#include <algorithm>
#include <random>
#include <thread>

namespace stillpoint::test {
namespace {

/// Unlinks all but one cell in \p Kept.
void thin(Cell *List, unsigned Kept) {
  for (; List; List = List->Next) {
    Cell *Next = List->Next;
    for (unsigned I = 1; I < Kept && Next; ++I)
      Next = Next->Next;
    still_store(reinterpret_cast<StillRef *>(&List->Next), Next);
  }
}

uint64_t lengthOf(const Cell *List) {
  uint64_t Length = 0;
  for (; List; List = List->Next)
    ++Length;
  return Length;
}

TEST(Memory, FollowsLiveDataDownUnasked) {
  useOptions("nursery=1M");
  constexpr uint64_t Cells = 40000;
  Persistent<Cell> Root;
  cooperatively([&] {
    Root.set(newList(Cells, 1000));
    thin(Root.get(), 20);
  });
  EXPECT_GT(currentStats().heap_bytes, 38 * Mebibyte);
  // Nothing more is promoted. Native memory stands in for allocation.
  for (int I = 0; I < 100000 && currentStats().heap_bytes > 20 * Mebibyte;
       ++I) {
    still_account_native(Mebibyte);
    still_account_native(-int64_t{Mebibyte});
  }
  EXPECT_LE(currentStats().heap_bytes, 20 * Mebibyte);
  EXPECT_GT(currentStats().evacuated_bytes, Mebibyte);
  cooperatively([&] { EXPECT_EQ(lengthOf(Root.get()), Cells / 20); });
}

TEST(Memory, RawDataGetsHalfTheHeadroom) {
  constexpr size_t Live = 100 * Mebibyte;
  gc::CyclePolicy Policy(Options{}, 100 * Live);
  Policy.endMarking(Live, Live, /*RawBytes=*/0, 0);
  EXPECT_EQ(Policy.goal(), 2 * Live);
  Policy.endMarking(Live, Live, /*RawBytes=*/Live, 0);
  EXPECT_EQ(Policy.goal(), Live / 2 * 3);
}

// Each collection is quick, so the nursery would grow if nothing else held it.
TEST(Memory, NoRoundPromotesMuchRawData) {
  constexpr size_t Live = 16 * Mebibyte;
  auto FinalBudget = [](size_t RawBytes) {
    gc::NurseryPolicy Policy(Options{}, 100 * Live);
    for (int I = 0; I < 50; ++I)
      Policy.record({.UsedBytes = Policy.budget(),
                     .SurvivingBytes = Policy.budget() / 2,
                     .ProgramNanoseconds = 1000,
                     .CollectorNanoseconds = 1000,
                     .OldBytes = Live,
                     .LiveBytes = Live,
                     .RawBytes = RawBytes,
                     .Threads = 1});
    return Policy.budget();
  };
  EXPECT_EQ(FinalBudget(0), Live);
  EXPECT_NEAR(FinalBudget(Live), Live / 2.0, Mebibyte);
}

TEST(Memory, HugeGarbageStaysBounded) {
  cooperatively([] {
    for (int I = 0; I < 40; ++I)
      still_alloc(Mebibyte / 4, 0);
  });
  EXPECT_LT(currentStats().peak_heap_bytes, 24 * Mebibyte);
}

// Enough stores to make the log selective, while cycles come and go.
TEST(Memory, ShufflingOldObjectsLosesNoneAndSeldomPauses) {
  useOptions("nursery=4M");
  static constexpr uint64_t Cells = 200000, Swaps = 3000000;
  cooperatively([] {
    auto *Table = static_cast<StillRef *>(still_alloc(Cells, 0));
    for (uint64_t I = 0; I < Cells; ++I)
      still_store(&Table[I], newCell(nullptr, I));
    std::minstd_rand Random(1);
    auto Shuffle = [&](bool Replaces) {
      for (uint64_t I = 0; I < Swaps; ++I) {
        StillRef *A = &Table[Random() % Cells], *B = &Table[Random() % Cells];
        StillRef Held = *A;
        still_store(A, *B);
        still_store(B, Held);
        if (Replaces && I % 100 == 0)
          still_store(A,
                      newCell(nullptr, static_cast<Cell *>(*A)->Number, 2000));
        still_safepoint();
      }
    };
    // With nothing allocated, only the log asks for pauses. Logging every store
    // would take over a hundred.
    still_collect();
    const StillStats Before = currentStats();
    Shuffle(/*Replaces=*/false);
    EXPECT_LT(currentStats().pauses - Before.pauses, 30U);
    Shuffle(/*Replaces=*/true);
    EXPECT_GT(currentStats().major_collections, Before.major_collections);
    still_collect();
    makeGarbage(16 * Mebibyte);
    std::vector<bool> Seen(Cells);
    for (uint64_t I = 0; I < Cells; ++I)
      Seen.at(static_cast<Cell *>(Table[I])->Number) = true;
    EXPECT_EQ(std::ranges::count(Seen, true), Cells);
  });
}

TEST(Memory, HandlerSeesExhaustionAndTheHeapSurvives) {
  useOptions("max_heap=4M:verify=1");
  static Persistent<Cell> *Root = new Persistent<Cell>;
  static uint64_t Length = 0;
  still_on_out_of_memory([](uint64_t) -> int { still_raise(newList(10)); });
  for (int Round = 0; Round < 2; ++Round) {
    Root->set(nullptr);
    Length = 0;
    // Off this stack, where a stale word could pin the list.
    std::jthread(cooperatively, [] {
      auto Fill = [](void *) {
        for (;; ++Length)
          Root->set(newCell(Root->get(), Length + 1, 1000));
      };
      EXPECT_EQ(still_try(Fill, nullptr, nullptr), 1);
      EXPECT_TRUE(isListOf(Root->get(), Length));
    }).join();
    EXPECT_GT(Length, 1000U);
  }
  EXPECT_LE(currentStats().peak_heap_bytes, 4 * Mebibyte);
}

/// Allocates a list until the handler raises, and returns its length.
uint64_t exhaustHeap(Persistent<Cell> &Root) {
  struct Filling {
    Persistent<Cell> &Root;
    uint64_t Length;
  } State{Root, 0};
  cooperatively([&] {
    auto Fill = [](void *Erased) {
      for (auto &[List, Length] = *static_cast<Filling *>(Erased);; ++Length)
        List.set(newCell(List.get(), Length + 1, 1000));
    };
    EXPECT_EQ(still_try(Fill, nullptr, &State), 1);
  });
  return State.Length;
}

TEST(Memory, TheReserveIsOnlyForTheHandler) {
  useOptions("max_heap=4M:verify=1");
  still_on_out_of_memory([](uint64_t) -> int { still_raise(newList(10)); });
  Persistent<Cell> Root;
  EXPECT_GT(exhaustHeap(Root), 3000U);
  // Everything stays alive, so the heap is full for each of these.
  for (int Round = 0; Round < 50; ++Round)
    EXPECT_LT(exhaustHeap(Root), 100U);
}

TEST(Memory, ManyThreadsRunOutAgainAndAgain) {
  useOptions("max_heap=8M");
  static std::atomic<unsigned> Raised = 0;
  still_on_out_of_memory([](uint64_t) -> int {
    ++Raised;
    still_raise(newList(10));
  });
  constexpr unsigned Threads = 6, Rounds = 10;
  {
    std::vector<std::jthread> Running(Threads);
    for (std::jthread &Each : Running)
      Each = std::jthread([] {
        for (unsigned I = 0; I < Rounds; ++I) {
          Persistent<Cell> Root;
          exhaustHeap(Root);
        }
      });
  }
  EXPECT_EQ(Raised, Threads * Rounds);
}

TEST(Memory, AHandlerThatRunsOutIsReported) {
  still_on_out_of_memory(
      [](uint64_t Bytes) -> int { return still_alloc(0, Bytes) != nullptr; });
  EXPECT_DEATH(still_alloc(0, uint64_t{1} << 50), "out of memory");
}

TEST(Memory, AbsurdSizesAreReported) {
  static constexpr StillLayout Element = {24,      0,       0,       0,
                                          nullptr, nullptr, nullptr, 0};
  static constexpr StillLayout Array = {8,       0,       0,        0,
                                        nullptr, nullptr, &Element, 0};
  EXPECT_DEATH(still_alloc(UINT64_MAX, 0), "out of memory");
  EXPECT_DEATH(still_alloc(1, UINT64_MAX - 7), "out of memory");
  EXPECT_DEATH(still_alloc(0, uint64_t{1} << 50),
               "cannot allocate 1125899906842632 bytes");
  EXPECT_DEATH(still_alloc_object(&Array, 0, UINT64_MAX / 24 + 1),
               "out of memory");
}

TEST(Memory, SurvivesASystemThatRefuses) {
  Persistent<Cell> Root;
  static unsigned Refusals = 0;
  still_on_out_of_memory([](uint64_t) {
    if (++Refusals == 2)
      injectFaults({.Commit = 11, .ThreadStart = 1});
    return 1;
  });
  cooperatively([&] {
    newList(1);
    injectFaults({.Commit = 1, .ThreadStart = 1});
    Root.set(newList(36000, 1000));
    EXPECT_TRUE(isListOf(Root.get(), 36000));
  });
  EXPECT_GE(Refusals, 2U);
  EXPECT_GT(injectedFaults().Commit, 2U);
}

} // namespace
} // namespace stillpoint::test
