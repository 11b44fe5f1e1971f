// Each test breaks an invariant, to show that the check for it can fail.
#include "Harness.h"

#include "collector/Collector.h"
#include "heap/Lookup.h"

namespace stillpoint::test {
namespace {

static_assert(!std::is_convertible_v<gc::Object, gc::Slot> &&
              !std::is_convertible_v<gc::Slot, gc::Value> &&
              !std::is_convertible_v<gc::Value, gc::Place> &&
              !std::is_convertible_v<gc::Word *, gc::Object> &&
              !std::is_convertible_v<size_t, gc::BlockIndex>);

/// Runs \p Break on an old object, and then has the heap verified.
void verifyAfter(void (*Break)(gc::Object)) {
  useOptions("verify=1");
  cooperatively([&] {
    const Cell *Old = newList(1);
    still_collect();
    Break(gc::Object::startingAt(Old));
    still_collect_minor();
  });
}

TEST(Invariants, VerifyChecksTheHeap) {
  EXPECT_DEATH(verifyAfter([](gc::Object Obj) {
                 const gc::Heap &H = gc::theHeap();
                 H.setKind(H.indexOf(Obj), gc::BlockKind::Evacuating);
               }),
               "evacuation ends within its pause");
}

TEST(Invariants, VerifyChecksTheOldSpace) {
  EXPECT_DEATH(
      verifyAfter([](gc::Object Obj) { ++gc::theHeap().blockOf(Obj).Words; }),
      "count of words agrees with its bitmap");
  EXPECT_DEATH(verifyAfter([](gc::Object Obj) {
                 gc::theHeap().Marks.set(gc::bitOf(Obj));
               }),
               "only objects that await the sweep have marks");
}

#ifdef STILLPOINT_ASSERTIONS
TEST(Invariants, AStageChangesOnlyInAPause) {
  EXPECT_DEATH(gc::enterStage(gc::CycleStage::Marking),
               "CycleStage.h:.*assertion failed: the world must be stopped");
}

TEST(Invariants, NoSafepointLiesUnderALock) {
  auto AllocateUnderLock = [] {
    gc::LeafMutex Lock;
    const std::scoped_lock Guard(Lock);
    still_alloc(0, 8);
  };
  EXPECT_DEATH(AllocateUnderLock(), "no safepoint may lie here");
}
#endif

} // namespace
} // namespace stillpoint::test
