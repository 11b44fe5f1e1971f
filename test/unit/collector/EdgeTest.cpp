// Addresses that no layout or table describes.
#include "Compiled.h"
#include "Harness.h"

#include "base/DeadStack.h"

#include <array>
#include <thread>

#include <pthread.h>
#include <sys/mman.h>

namespace stillpoint::test {
namespace {

using compiled::expose;
using compiled::storeWord;

constexpr const char *Stressed = "stress=1:verify=1";

uintptr_t bitsOf(const void *Pointer) {
  return reinterpret_cast<uintptr_t>(Pointer);
}
Cell *cellAt(uintptr_t Address) { return reinterpret_cast<Cell *>(Address); }

/// Tells whether an object has died, and keeps nothing alive.
class Watch {
public:
  /// This is called cooperatively.
  Cell *operator()(Cell *Subject) {
    Weak.set(still_ephemeron(Subject, nullptr));
    return Subject;
  }
  uintptr_t place() const {
    uintptr_t Place = 0;
    cooperatively([&] { Place = bitsOf(still_ephemeron_key(Weak.get())); });
    clearDeadStack();
    return Place;
  }
  bool survives(void (*Collect)() = still_collect) const {
    Collect();
    return place() != 0;
  }

private:
  Persistent<void> Weak;
};

TEST(Exposure, StopsAnObjectMovingButNotDying) {
  useOptions("verify=1");
  for (size_t Offset : {size_t{0}, size_t{3}, sizeof(Cell)}) {
    Persistent<Cell> Root;
    Watch Subject;
    cooperatively([&] {
      Root.set(Subject(newList(1)));
      expose(bitsOf(Root.get()) + Offset);
    });
    const uintptr_t Place = Subject.place();
    still_collect();
    EXPECT_EQ(Subject.place(), Place);
    Root.set(nullptr);
    EXPECT_FALSE(Subject.survives());
  }
  EXPECT_EQ(currentStats().exposed_bytes, 3 * (8 + sizeof(Cell)));
}

TEST(Exposure, YoungObjectsDieInMinorCollections) {
  Watch Subject;
  Watch Referent;
  cooperatively([&] { expose(Subject(newCell(Referent(newList(1)), 2))); });
  EXPECT_FALSE(Subject.survives(still_collect_minor));
  EXPECT_EQ(Referent.place(), 0U);
}

TEST(Exposure, HoldsReferentsWhileItRefersToThem) {
  useOptions(Stressed);
  Persistent<Cell> Root;
  Persistent<Cell> Second;
  Watch Child;
  Watch Grandchild;
  cooperatively([&] {
    Root.set(newCell(Child(newCell(Grandchild(newList(1)), 2)), 3));
    Second.set(Root.get()->Next);
    expose(Root.get());
  });
  const uintptr_t ChildPlace = Child.place();
  const uintptr_t GrandchildPlace = Grandchild.place();
  still_collect();
  EXPECT_EQ(Child.place(), ChildPlace);
  EXPECT_NE(Grandchild.place(), GrandchildPlace);
  cooperatively([&] { Root.get()->Next = nullptr; });
  still_collect();
  EXPECT_NE(Child.place(), ChildPlace);
}

TEST(Exposure, AnyNumberIsHarmless) {
  useOptions("verify=1");
  Persistent<Cell> Root;
  cooperatively([&] {
    Root.set(newList(1000));
    for (uintptr_t Offset = 0; Offset < 8 * Mebibyte; Offset += 1001)
      expose(still_heap.base + Offset);
    expose(still_heap.base + still_heap.size - 1);
  });
  still_collect();
  cooperatively([&] { EXPECT_TRUE(isListOf(Root.get(), 1000)); });
}

// Each nursery leaves a few survivors in every block.
TEST(Exposure, AllocationReusesTheSpaceAroundSurvivors) {
  useOptions("nursery=1M");
  constexpr uint64_t Survivors = 20000, DeathsForEach = 100;
  Persistent<Cell> Root;
  cooperatively([&] {
    for (uint64_t I = 1; I <= Survivors; ++I) {
      Root.set(cellAt(expose(newCell(Root.get(), I))));
      for (uint64_t J = 0; J < DeathsForEach; ++J)
        newCell(nullptr, 0);
    }
    EXPECT_TRUE(isListOf(Root.get(), Survivors));
  });
  EXPECT_GT(currentStats().allocated_bytes, 40 * Mebibyte);
  EXPECT_LT(currentStats().peak_heap_bytes, 6 * Mebibyte);
}

void keepInMallocMemory(const char *Options) {
  useOptions(Options);
  auto *Block = static_cast<uintptr_t *>(std::calloc(1000, sizeof(uintptr_t)));
  Watch Subject;
  cooperatively([&] { storeWord(&Block[700], bitsOf(Subject(newList(3)))); });
  ASSERT_TRUE(Subject.survives(still_collect_minor));
  ASSERT_TRUE(Subject.survives());
  EXPECT_EQ(Subject.place(), Block[700]);

  cooperatively([&] {
    Block = static_cast<uintptr_t *>(still_realloc(Block, 4 * Mebibyte));
  });
  ASSERT_TRUE(Subject.survives());
  EXPECT_TRUE(isListOf(cellAt(Block[700]), 3));

  cooperatively([&] { still_before_free(Block); });
  EXPECT_FALSE(Subject.survives());
  std::free(Block);
}

TEST(Cards, KeepWhatMallocMemoryHoldsUntilItIsFreed) {
  keepInMallocMemory(Stressed);
}

TEST(Cards, FreeingABlockSparesItsNeighbours) {
  alignas(512) static std::array<uintptr_t, 64> Card;
  Watch Freed;
  Watch Spared;
  cooperatively([&] {
    storeWord(&Card[1], bitsOf(Freed(newList(1))));
    storeWord(&Card[2], bitsOf(Spared(newList(1))));
    still_before_delete(Card.data(), 2 * sizeof(uintptr_t));
  });
  EXPECT_FALSE(Freed.survives());
  EXPECT_TRUE(Spared.survives());
}

TEST(Cards, TolerateMemoryThatHasGone) {
  const size_t Page = os::pageSize();
  auto *Pages = static_cast<char *>(os::map(3 * Page));
  std::array<Watch, 3> Subjects;
  cooperatively([&] {
    for (size_t I = 0; I < 3; ++I)
      for (size_t At : {I * Page, ((I + 1) * Page) - sizeof(uintptr_t)})
        storeWord(reinterpret_cast<uintptr_t *>(Pages + At),
                  bitsOf(Subjects[I](newList(1))));
  });
  munmap(Pages, Page);
  mprotect(Pages + Page, Page, PROT_NONE);
  EXPECT_FALSE(Subjects[0].survives());
  EXPECT_FALSE(Subjects[1].survives());
  EXPECT_TRUE(Subjects[2].survives());
}

TEST(Cards, FollowABlockCopy) {
  std::vector<uintptr_t> Target(300);
  Watch Subject;
  cooperatively([&] {
    std::array<uintptr_t, 200> Source{};
    Source[150] = bitsOf(Subject(newList(1)));
    still_copy(&Target[7], Source.data(), sizeof(Source));
  });
  EXPECT_TRUE(Subject.survives(still_collect_minor));
  EXPECT_EQ(Subject.place(), Target[157]);
}

TEST(Cards, DoNotPinPreciseRoots) {
  useOptions(Stressed);
  std::vector<uintptr_t> Memory(8);
  still_add_roots(Memory.data(), nullptr, 4);
  Watch Precise;
  Watch Beside;
  cooperatively([&] {
    storeWord(&Memory[3], bitsOf(Precise(newList(1))));
    storeWord(&Memory[4], bitsOf(Beside(newList(1))));
  });
  const std::vector<uintptr_t> Before = Memory;
  still_collect();
  EXPECT_NE(Memory[3], Before[3]);
  EXPECT_EQ(Precise.place(), Memory[3]);
  EXPECT_EQ(Beside.place(), Before[4]);
}

/// \p Hide puts a word where a library might, with no barrier.
void keepInLibraryMemory(const char *Options, void (*Hide)(uintptr_t)) {
  useOptions(Options);
  Watch Subject;
  cooperatively([&] { Hide(expose(Subject(newList(1)))); });
  EXPECT_TRUE(Subject.survives(still_collect_minor));
  // The collector must find the word from another thread too.
  std::jthread([&] { EXPECT_TRUE(Subject.survives()); }).join();
  Hide(0);
  EXPECT_FALSE(Subject.survives());
}

void hideInStaticData(uintptr_t Word) {
  [[maybe_unused]] static volatile uintptr_t Saved;
  Saved = Word;
}

TEST(StaticData, KeepsExposedObjects) {
  keepInLibraryMemory("", hideInStaticData);
}

TEST(StaticData, SoDoThreadLocals) {
  keepInLibraryMemory("", [](uintptr_t Word) {
    [[maybe_unused]] static thread_local volatile uintptr_t Saved;
    Saved = Word;
  });
}

TEST(StaticData, SoDoThreadSpecificValues) {
  // The last of these is beyond the block that a thread's descriptor holds.
  static pthread_key_t Key;
  for (int I = 0; I < 50; ++I)
    pthread_key_create(&Key, nullptr);
  keepInLibraryMemory(
      "", [](uintptr_t Word) { pthread_setspecific(Key, cellAt(Word)); });
}

TEST(StaticData, KeepsNothingElse) {
  Watch Subject;
  cooperatively([&] {
    expose(newList(1));
    hideInStaticData(bitsOf(Subject(newList(1))));
  });
  EXPECT_FALSE(Subject.survives());
}

TEST(AmbiguousWords, InAGlobal) {
  useOptions(Stressed);
  static std::array<uintptr_t, 2> Words;
  static const StillGlobal Global = {Words.data(), nullptr, nullptr, 2};
  const StillModule Module = {
      STILL_CONTRACT_VERSION, 0, 0, nullptr, nullptr, &Global, &Global + 1};
  still_register_module(&Module);
  Watch Subject;
  cooperatively([&] { Words[1] = bitsOf(Subject(newList(2))); });
  EXPECT_TRUE(Subject.survives());
  EXPECT_EQ(Subject.place(), Words[1]);
}

TEST(AmbiguousWords, UntypedObjectsNeedNoBarrierAndTheirCyclesDie) {
  useOptions("verify=1");
  for (size_t Bytes : {size_t{24}, size_t{40000}, Mebibyte}) {
    Persistent<uintptr_t> Root;
    Watch Subject;
    cooperatively([&] {
      Root.set(static_cast<uintptr_t *>(still_alloc_untyped(Bytes)));
      EXPECT_EQ(bitsOf(Root.get()) % 16, 0U);
      EXPECT_EQ(still_size(Root.get()), Bytes);
    });
    still_collect();
    cooperatively([&] {
      auto *Other = static_cast<uintptr_t *>(still_alloc_untyped(16));
      Other[0] = bitsOf(Root.get());
      Other[1] = bitsOf(Subject(newList(2)));
      Root.get()[(Bytes / 8) - 1] = bitsOf(Other + 1);
    });
    EXPECT_TRUE(Subject.survives(still_collect_minor));
    EXPECT_TRUE(Subject.survives());
    Root.set(nullptr);
    for (const uint64_t Cycles = currentStats().major_collections + 2;
         currentStats().major_collections < Cycles;)
      cooperatively([] { still_alloc(0, Mebibyte); });
    EXPECT_EQ(Subject.place(), 0U);
  }
}

TEST(Barrier, IsHeardOnceByAnObjectWithNoReferences) {
  for (size_t Bytes : {size_t{800}, Mebibyte}) {
    Persistent<char> Text;
    auto NeedsNoBarrier = [&] {
      bool IsSet = false;
      still_collect_minor();
      cooperatively([&] {
        IsSet = compiled::bit(still_heap.logged, bitsOf(Text.get() + 701));
      });
      return IsSet;
    };
    cooperatively(
        [&] { Text.set(static_cast<char *>(still_alloc(0, Bytes))); });
    EXPECT_FALSE(NeedsNoBarrier());
    cooperatively([&] { still_log_word_stub(Text.get() + 3); });
    EXPECT_TRUE(NeedsNoBarrier());
  }
}

TEST(Barrier, FollowsALeafThatWrites) {
  useOptions("verify=1");
  Persistent<Cell> Root;
  cooperatively([&] {
    Root.set(newCell(nullptr, 2));
    still_collect_minor();
    Root.get()->Next = newList(1);
    still_after_write(&Root.get()->Number);
  });
  still_collect_minor();
  cooperatively([&] { EXPECT_TRUE(isListOf(Root.get(), 2)); });
}

TEST(Barrier, StressNoticesOneMissingBetweenOldObjects) {
  auto StoreUnlogged = [] {
    useOptions("stress=1");
    cooperatively([] {
      Cell *Parent = newList(1);
      Cell *Child = newList(1);
      newList(1);
      Parent->Next = Child;
      newList(1);
    });
  };
  EXPECT_DEATH(StoreUnlogged(), "stored with no write barrier, at offset 0");
}

Cell *growTree(int Depth) {
  Cell *Left = Depth != 0 ? growTree(Depth - 1) : nullptr;
  Cell *Right = Depth != 0 ? growTree(Depth - 1) : nullptr;
  auto **Node = static_cast<Cell **>(still_alloc(2, 0));
  still_store(reinterpret_cast<StillRef *>(Node), Left);
  still_store(reinterpret_cast<StillRef *>(Node + 1), Right);
  return reinterpret_cast<Cell *>(Node);
}

size_t sizeOfTree(const Cell *Node) {
  return Node ? 1 + sizeOfTree(Node->Next) + sizeOfTree(cellAt(Node->Number))
              : 0;
}

TEST(NativeCode, MayAllocateWithoutBeingCooperative) {
  useOptions("nursery=64K");
  EXPECT_EQ(sizeOfTree(growTree(15)), 65535U);
  EXPECT_GT(currentStats().minor_collections, 10U);
}

#ifdef STILLPOINT_ASSERTIONS
/// Makes the failure of \p Check the death of its process.
template <typename Function> void dieIfFails(Function Check) {
  Check();
  if (testing::Test::HasFailure())
    fatal("the check failed");
}

TEST(Without, EachMechanismItsTestFails) {
  EXPECT_DEATH(dieIfFails([] { keepInMallocMemory("without=cards"); }),
               "failed");
  for (const char *Options : {"without=static_data", "without=exposure"})
    EXPECT_DEATH(
        dieIfFails([&] { keepInLibraryMemory(Options, hideInStaticData); }),
        "failed");
}
#endif

} // namespace
} // namespace stillpoint::test
