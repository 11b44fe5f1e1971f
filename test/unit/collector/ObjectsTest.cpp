#include "Harness.h"

namespace stillpoint::test {
namespace {

uintptr_t placeOf(const Local<Cell> &Root) {
  uintptr_t Place = 0;
  cooperatively([&] { Place = reinterpret_cast<uintptr_t>(Root.get()); });
  return Place;
}

TEST(Objects, MoveUnlessPinned) {
  useOptions("stress=1:verify=1");
  Persistent<Cell> Root;
  void *Pinned = nullptr;
  cooperatively([&] {
    Root.set(newList(3));
    Pinned = still_pin(Root.get());
    still_pin(Root.get());
  });
  const uintptr_t Before = placeOf(Root);
  still_unpin(Pinned);
  still_collect();
  EXPECT_EQ(placeOf(Root), Before);
  still_unpin(Pinned);
  still_collect();
  EXPECT_NE(placeOf(Root), Before);
  cooperatively([&] { EXPECT_TRUE(isListOf(Root.get(), 3)); });
}

TEST(Objects, StayWhileAHandlePins) {
  useOptions("stress=1:verify=1");
  Persistent<Cell> Root;
  StillHandle *Pin = nullptr;
  cooperatively([&] {
    Root.set(newList(3));
    Pin = still_handle_pin(Root.get());
  });
  const uintptr_t Before = placeOf(Root);
  for (int I = 0; I < 2; ++I) {
    still_collect();
    EXPECT_EQ(placeOf(Root), Before);
  }
  still_handle_free(Pin);
  still_collect();
  EXPECT_NE(placeOf(Root), Before);
}

TEST(Objects, ResizeKeepsWhatFits) {
  useOptions("stress=1:verify=1");
  cooperatively([] {
    auto *Array = static_cast<StillRef *>(still_alloc_tagged(9, 2, 0));
    still_store(&Array[1], newList(2));
    for (uint64_t Count : {5, 3000, 100000, 2}) {
      Array = static_cast<StillRef *>(still_resize(Array, Count));
      EXPECT_EQ(still_ref_count(Array), Count);
      EXPECT_EQ(still_size(Array), 8 * Count);
      EXPECT_EQ(still_tag(Array), 9U);
      still_collect();
      EXPECT_TRUE(isListOf(static_cast<Cell *>(Array[1]), 2));
      EXPECT_EQ(Array[Count == 2 ? 0 : Count - 1], nullptr);
    }
  });
}

TEST(Objects, ScannersAndAmbiguousRoots) {
  useOptions("stress=1:verify=1");
  static Cell *Scanned;
  static uintptr_t Ambiguous;
  still_add_scanner(
      [](StillRoots *Roots, void *) { still_visit(Roots, &Scanned, 1); },
      nullptr);
  still_add_ambiguous_roots(&Ambiguous, 1);
  cooperatively([] {
    Scanned = newList(4);
    Ambiguous = reinterpret_cast<uintptr_t>(newList(5)) + 3;
  });
  const uintptr_t Before = Ambiguous;
  still_collect();
  EXPECT_TRUE(isListOf(Scanned, 4));
  EXPECT_TRUE(isListOf(reinterpret_cast<Cell *>(Before - 3), 5));
}

TEST(Objects, ScopesFreeTheirHandles) {
  {
    HandleScope Scope;
    cooperatively([&] {
      for (int I = 0; I < 5000; ++I)
        Scope.hold(newList(1));
    });
    still_collect();
    EXPECT_EQ(currentStats().live_bytes, 5000 * (8 + sizeof(Cell)));
  }
  still_collect();
  EXPECT_EQ(currentStats().live_bytes, 0U);
}

TEST(Objects, NothingIsCollectedWhilePaused) {
  useOptions("nursery=64K");
  still_pause_collection();
  cooperatively([] { makeGarbage(Mebibyte); });
  still_collect();
  EXPECT_EQ(currentStats().pauses, 0U);
  still_resume_collection();
  cooperatively([] { makeGarbage(Mebibyte); });
  EXPECT_GT(currentStats().pauses, 8U);
}

TEST(Objects, VerifierFindsAStaleRoot) {
  auto KeepStale = [] {
    useOptions("stress=1:verify=1");
    static Cell *Stale;
    cooperatively([] { Stale = newList(1); });
    still_collect();
    still_add_roots(&Stale, nullptr, 1);
    still_collect();
  };
  EXPECT_DEATH(KeepStale(), "points into the heap but to no object");
}

} // namespace
} // namespace stillpoint::test
