#include "Harness.h"

#include <atomic>
#include <thread>

namespace stillpoint::test {
namespace {

/// Ephemeron I keeps the key of the one before it, which is the worst order for
/// a collector that goes over them until nothing changes.
void checkChain(bool AgesFirst) {
  constexpr size_t Links = UnderThreadSanitizer ? 5000 : 100000;
  useOptions("nursery=64M");
  Persistent<StillRef> Chain;
  Persistent<Cell> LastKey;
  cooperatively([&] {
    Chain.set(static_cast<StillRef *>(still_alloc(Links, 0)));
    for (size_t I = 0; I < Links; ++I) {
      Cell *Key = newCell(nullptr, I);
      StillRef Link = still_ephemeron(Key, LastKey.get());
      still_store(Chain.get() + I, Link);
      LastKey.set(Key);
    }
  });
  auto CountKeys = [&] {
    size_t Count = 0;
    cooperatively([&] {
      for (size_t I = 0; I < Links; ++I)
        if (auto *Key =
                static_cast<Cell *>(still_ephemeron_key(Chain.get()[I])))
          Count += Key->Number == I;
    });
    return Count;
  };
  if (AgesFirst) {
    still_collect();
    EXPECT_EQ(CountKeys(), Links);
  }
  LastKey.set(nullptr);
  AgesFirst ? still_collect() : still_collect_minor();
  EXPECT_EQ(CountKeys(), 0U);
}

TEST(Weak, OldChain) { checkChain(true); }
TEST(Weak, YoungChain) { checkChain(false); }

TEST(Weak, ValueDoesNotKeepItsOwnKey) {
  useOptions("stress=1:verify=1");
  Persistent<void> Table;
  cooperatively([&] {
    Cell *Key = newList(1);
    Table.set(still_ephemeron(Key, newCell(Key, 2)));
  });
  still_collect();
  cooperatively(
      [&] { EXPECT_EQ(still_ephemeron_value(Table.get()), nullptr); });
}

TEST(Finalizers, RunOnceAndMayResurrect) {
  useOptions("stress=1:verify=1");
  still_finalize_on_demand();
  static Persistent<Cell> *Saved = new Persistent<Cell>;
  static int Calls = 0;
  Persistent<void> Weak;
  cooperatively([&] {
    Cell *Doomed = newList(5);
    Weak.set(still_ephemeron(Doomed, nullptr));
    auto Save = [](StillRef Object, StillRef Data) {
      Calls += isListOf(static_cast<Cell *>(Data), 2);
      Saved->set(static_cast<Cell *>(Object));
    };
    still_add_finalizer(Doomed, Save, newList(2));
  });
  still_collect();
  still_collect();
  EXPECT_EQ(Calls, 0);
  still_run_finalizers();
  still_collect();
  cooperatively([&] {
    EXPECT_TRUE(isListOf(Saved->get(), 5));
    EXPECT_EQ(still_ephemeron_key(Weak.get()), Saved->get());
  });
  Saved->set(nullptr);
  still_collect();
  still_run_finalizers();
  EXPECT_EQ(Calls, 1);
  cooperatively([&] { EXPECT_EQ(still_ephemeron_key(Weak.get()), nullptr); });
}

TEST(Finalizers, RunOnAThreadOfTheirOwn) {
  static std::atomic<bool> Ran = false;
  cooperatively([] {
    still_add_finalizer(
        newList(1),
        [](StillRef, StillRef) {
          Ran = true;
          Ran.notify_one();
        },
        nullptr);
  });
  still_collect_minor();
  Ran.wait(false);
  EXPECT_EQ(currentStats().major_collections, 0U);
}

TEST(Finalizers, NativeMemoryHastensCollection) {
  still_finalize_on_demand();
  uint64_t Most = 0;
  Persistent<Cell> Owner;
  for (int I = 0; I < 1000; ++I) {
    cooperatively([&] {
      Owner.set(newList(1));
      still_add_finalizer(
          Owner.get(),
          [](StillRef, StillRef) { still_account_native(-int64_t{Mebibyte}); },
          nullptr);
    });
    still_account_native(Mebibyte);
    still_run_finalizers();
    Most = std::max(Most, currentStats().native_bytes);
  }
  EXPECT_LT(Most, 32 * Mebibyte);
}

} // namespace
} // namespace stillpoint::test
