// What a major cycle does a piece at a time, with the program in between.
#include "Harness.h"

#include <stillpoint/contract.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace stillpoint::test {
namespace {

/// Brings the next major cycle nearer, and fills no hole.
void makeOldGarbage() { still_alloc(0, Mebibyte * 5 / 8); }

/// Cells that each have a finalizer, a weak reference and an ephemeron. Handles
/// hold some of them.
class Population {
public:
  static constexpr size_t Size = 6000;
  /// The other handles are left alone, and their cells in sparse blocks.
  static constexpr size_t Changing = Size / 2;

  Population() {
    Only = this;
    still_finalize_on_demand();
    cooperatively([&] { Weak.set(still_alloc(2 * Size, 0)); });
    for (size_t I = 0; I < Size; ++I)
      cooperatively([&] { create(I); });
    still_collect_minor();
    for (size_t I = 0; I < Size; ++I)
      if (I % 4 != 0 && I >= Changing)
        Held[I].set(nullptr);
  }

  /// Drops a cell, moves it to another handle, or takes one back.
  void change(bool MayRevive) {
    Persistent<Cell> &Place = Held[Random() % Changing];
    Persistent<Cell> &Other = Held[Random() % Changing];
    const size_t Number = Random() % Size;
    if (!MayRevive || Random() % 2 == 0) {
      Cell *Moving = Place.get();
      Place.set(nullptr);
      Other.set(Moving);
    } else if (Cell *Revived = key(Number)) {
      WasRevived[Number] = true;
      EXPECT_EQ(Revived->Number, Number);
      Place.set(Revived);
    }
  }

  /// Reading a weak reference keeps its key, and so may hide a fault.
  void check(bool ReadsWeakly) const {
    for (const Persistent<Cell> &Place : Held)
      if (const Cell *Kept = Place.get()) {
        const size_t Number = Kept->Number;
        ASSERT_LT(Number, Size);
        ASSERT_TRUE(Finalized[Number] == 0 || WasRevived[Number]);
        ASSERT_TRUE(!ReadsWeakly ||
                    (key(Number) == Kept && value(Number)->Next == Kept));
      }
  }

  void dropAll() {
    for (Persistent<Cell> &Place : Held)
      Place.set(nullptr);
  }

  size_t countGone() const {
    size_t Count = 0;
    for (size_t I = 0; I < Size; ++I)
      Count += Finalized[I] == 1 && !key(I) && !value(I);
    return Count;
  }

private:
  void create(size_t Number) {
    constexpr size_t Padding = 600;
    Cell *Made = newCell(nullptr, Number, Padding);
    Held[Number].set(Made);
    StillRef Reference = still_ephemeron(Made, nullptr);
    still_store(&slot(2 * Number), Reference);
    StillRef Entry = still_ephemeron(Made, newCell(Made, Number));
    still_store(&slot((2 * Number) + 1), Entry);
    still_add_finalizer(Made, finalize, newCell(nullptr, Number));
  }

  static void finalize(StillRef Object, StillRef Data) {
    const uint64_t Number = static_cast<Cell *>(Data)->Number;
    ASSERT_EQ(static_cast<Cell *>(Object)->Number, Number);
    ++Only->Finalized.at(Number);
  }

  StillRef &slot(size_t Index) const {
    return static_cast<StillRef *>(Weak.get())[Index];
  }
  Cell *key(size_t Number) const {
    return static_cast<Cell *>(still_ephemeron_key(slot(2 * Number)));
  }
  Cell *value(size_t Number) const {
    return static_cast<Cell *>(still_ephemeron_value(slot((2 * Number) + 1)));
  }

  static inline Population *Only = nullptr;
  std::mt19937 Random{1}; // NOLINT(*-msc32-c,*-msc51-cpp,*-seed)
  std::vector<Persistent<Cell>> Held{Size};
  Persistent<void> Weak;
  std::vector<int> Finalized = std::vector<int>(Size);
  std::vector<bool> WasRevived = std::vector<bool>(Size);
};

void checkPopulation(const char *Options) {
  useOptions(Options);
  Population Cells;
  for (unsigned Round = 0; currentStats().major_collections < 8; ++Round) {
    ASSERT_FALSE(testing::Test::HasFailure());
    cooperatively([&] {
      for (int I = 0; I < 20; ++I)
        Cells.change(/*MayRevive=*/I % 8 == 0);
      if (Round % 16 == 0)
        makeOldGarbage();
    });
    still_collect_minor();
    if (Round % 64 == 0)
      still_run_finalizers();
    cooperatively([&] { Cells.check(/*ReadsWeakly=*/Round % 50 == 0); });
  }
  EXPECT_GT(currentStats().evacuated_bytes, 0U);

  Cells.dropAll();
  while (currentStats().major_collections < 12) {
    cooperatively(makeOldGarbage);
    still_run_finalizers();
  }
  cooperatively([&] { EXPECT_EQ(Cells.countGone(), Population::Size); });
}

TEST(Slices, WeakReferencesFinalizersAndHandles) {
  checkPopulation("pause=10:max_heap=16M");
}

TEST(Slices, TheSameInLongerSlices) {
  // An audit in every pause is slow under ThreadSanitizer.
  checkPopulation(UnderThreadSanitizer
                      ? "pause=200:max_heap=16M:workers=4"
                      : "pause=200:max_heap=16M:verify=1:background=0");
}

/// A heap with next to nothing in it takes one.
uint64_t slicesInACycle() {
  auto FinishMarking = [] {
    for (uint64_t Cycles = currentStats().major_collections;
         currentStats().major_collections == Cycles;)
      cooperatively(makeOldGarbage);
    return currentStats().major_slices;
  };
  const uint64_t Before = FinishMarking();
  return FinishMarking() - Before;
}

constexpr size_t Many = 100000;

TEST(Slices, NoPauseTakesAllFinalizers) {
  useOptions("pause=10");
  for (size_t I = 0; I < Many; ++I)
    still_add_finalizer(nullptr, [](StillRef, StillRef) {}, nullptr);
  EXPECT_GT(slicesInACycle(), 5U);
}

TEST(Slices, NoPauseTakesAllHandles) {
  useOptions("pause=10");
  const std::vector<Persistent<void>> Handles(Many);
  EXPECT_GT(slicesInACycle(), 5U);
}

TEST(Slices, HandlesSwapWhileTheyAreMarked) {
  useOptions("pause=10:verify=1:background=0");
  std::vector<Persistent<Cell>> Held(Many / 10);
  for (Persistent<Cell> &Each : Held)
    cooperatively([&] { Each.set(newList(1)); });
  for (size_t I = 0; currentStats().major_collections < 3;
       I = (I + 1) % Held.size()) {
    cooperatively([&] {
      Cell *First = Held[I].get();
      Held[I].set(Held.rbegin()[I].get());
      Held.rbegin()[I].set(First);
    });
    still_account_native(Mebibyte / 8);
    still_collect_minor();
  }
  for (const Persistent<Cell> &Each : Held)
    cooperatively([&] { EXPECT_TRUE(isListOf(Each.get(), 1)); });
}

TEST(Slices, FinalizersResurrectWhileMarkingBegins) {
  useOptions("pause=10:verify=1:background=0");
  still_finalize_on_demand();
  static auto *Saved = new Persistent<Cell>;
  auto Save = [](StillRef Object, StillRef) {
    still_store(static_cast<StillRef *>(Object), Saved->get());
    Saved->set(static_cast<Cell *>(Object));
  };
  constexpr size_t Count = Many / 10;
  for (size_t I = 0; I < Count; ++I)
    cooperatively([&] { still_add_finalizer(newList(1), Save, nullptr); });
  still_collect();
  const StillStats Before = currentStats();
  while (currentStats().major_slices == Before.major_slices) {
    still_account_native(Mebibyte);
  }
  still_run_finalizers();
  while (currentStats().major_collections < Before.major_collections + 2)
    cooperatively(makeOldGarbage);
  EXPECT_GE(currentStats().live_bytes, Count * sizeof(Cell));
}

// Everything survives, so most nurseries become old untraced, while the arrays
// that alone refer to them are born marked.
TEST(Slices, ArraysGrowWhileNurseriesArePromotedInPlace) {
  useOptions("verify=1:pause=100");
  constexpr uint64_t Length = UnderThreadSanitizer ? 2 * Many : 5 * Many;
  cooperatively([] {
    uint64_t Capacity = 4;
    auto *Cells = static_cast<StillRef *>(still_alloc(Capacity, 0));
    for (uint64_t I = 0; I < Length; ++I) {
      if (I == Capacity)
        Cells = static_cast<StillRef *>(still_resize(Cells, Capacity += I / 4));
      still_store(&Cells[I], newCell(nullptr, I));
    }
    for (uint64_t I = 0; I < Length; ++I)
      ASSERT_EQ(static_cast<Cell *>(Cells[I])->Number, I);
  });
  EXPECT_GT(currentStats().major_collections, 0U);
}

/// Rotates \p Cells, of which there are Many, so that \p First comes first.
void rotate(Cell **Cells, size_t First) {
  constexpr size_t Each = sizeof(StillRef);
  const size_t Rest = Many - First;
  auto **Spare = static_cast<Cell **>(still_alloc(Many, 0));
  if (First < Rest) {
    still_copy(Spare, Cells, First * Each);
    still_copy(Cells, Cells + First, Rest * Each);
    still_copy(Cells + Rest, Spare, First * Each);
  } else {
    still_copy(Spare, Cells + First, Rest * Each);
    std::memset(Cells + First, 0, Rest * Each);
    EXPECT_EQ(std::count(Cells, Cells + Many, nullptr), Rest);
    still_copy(Cells + Rest, Cells, First * Each);
    still_copy(Cells, Spare, Rest * Each);
  }
}

// The cells move along their array while it is being marked, and a few are
// young when they do.
TEST(Slices, LongCopiesAndFills) {
  useOptions("pause=10:verify=1:background=0:overhead=1000");
  std::mt19937 Random(1); // NOLINT(*-msc32-c,*-msc51-cpp,*-seed)
  Persistent<Cell *> Ring;
  size_t Shift = 0;
  auto Renew = [&](size_t Index) {
    Cell *Made = newCell(nullptr, (Index + Shift) % Many);
    still_store(reinterpret_cast<StillRef *>(Ring.get() + Index), Made);
  };
  cooperatively([&] {
    Ring.set(static_cast<Cell **>(still_alloc(Many, 0)));
    for (size_t I = 0; I < Many; ++I)
      Renew(I);
  });
  const uint64_t Cycles = currentStats().major_collections + 3;
  while (currentStats().major_collections < Cycles)
    cooperatively([&] {
      for (int I = 0; I < 10; ++I)
        Renew(Random() % Many);
      const size_t First = Random() % Many;
      rotate(Ring.get(), First);
      Shift += First;
      for (size_t I = 0; I < Many; ++I)
        ASSERT_EQ(Ring.get()[I]->Number, (I + Shift) % Many);
    });
}

} // namespace
} // namespace stillpoint::test
