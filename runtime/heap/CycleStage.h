// How far the present major cycle has come. MajorCycle.h tells the steps.
#ifndef STILLPOINT_RUNTIME_HEAP_CYCLESTAGE_H
#define STILLPOINT_RUNTIME_HEAP_CYCLESTAGE_H

#include "heap/Invariants.h"

namespace stillpoint::gc {

/// A cycle goes through these in order, and then back to the first.
enum class CycleStage : uint8_t {
  Idle,
  Marking,
  /// What only finalizers can reach is being marked.
  MarkingFinalizable,
  /// Marking has ended, and ephemerons may still name dead keys.
  Clearing,
  Sweeping,
  Evacuating,
  Releasing,
};

namespace detail {
/// It changes only in a pause, so any running thread may read it.
inline constinit CycleStage PresentStage = CycleStage::Idle;
} // namespace detail

inline CycleStage cycleStage() { return detail::PresentStage; }

inline void enterStage(CycleStage Next) {
  STILL_ASSERT_STOPPED();
  STILL_ASSERT(cycleStage() == CycleStage::Releasing
                   ? Next == CycleStage::Idle
                   : static_cast<int>(Next) ==
                         static_cast<int>(cycleStage()) + 1,
               "a cycle takes its stages in order");
  detail::PresentStage = Next;
}

inline bool isMarking() {
  return cycleStage() == CycleStage::Marking ||
         cycleStage() == CycleStage::MarkingFinalizable;
}

/// Whether an old object is dead if it has neither a mark nor been swept.
inline bool marksAreFinal() {
  return cycleStage() == CycleStage::Clearing ||
         cycleStage() == CycleStage::Sweeping;
}

} // namespace stillpoint::gc

#endif
