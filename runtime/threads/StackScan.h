// The roots of one stack, with the world stopped. Workers may scan different
// stacks at once. Gather the pins of every stack before moving anything.
#ifndef STILLPOINT_RUNTIME_THREADS_STACKSCAN_H
#define STILLPOINT_RUNTIME_THREADS_STACKSCAN_H

#include "sync/FunctionRef.h"
#include "threads/Modules.h"
#include "threads/Segment.h"
#include "threads/Stack.h"
#include "threads/Watermark.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace stillpoint {

class StackScan {
public:
  enum class Extent : uint8_t {
    All,
    /// Skips the frames that have not run since they were settled, but not
    /// their stack objects or pins.
    Changed,
  };

  StackScan(Stack &Target, Extent Reach) : Target(Target), Reach(Reach) {}

  /// Calls \p Pin with each word that may point into an object which must stay
  /// alive and still. It may be in the program's encoding, a plain address, or
  /// any other bits.
  void visitPins(FunctionRef<void(uintptr_t)> Pin);

  /// Calls, once for each root:
  ///
  ///   Visit.root(uintptr_t *Slot), which updates the slot before it returns
  ///   Visit.object(void *Address, const StillLayout &, uint64_t Count)
  ///
  /// With \p Settle the caller promises that no root or pin is young
  /// afterwards, so that later scans of Extent::Changed may skip them.
  template <typename Visitor> void visitRoots(Visitor Visit, bool Settle) {
    Precise<Visitor> Objects{Visit};
    // It has no watermark, so it stays among the changed stacks.
    if (programRootMode() == STILL_ROOTS_SHADOW) [[unlikely]] {
      walker::visitShadowFrames(Target.ShadowFrames, Objects);
      return;
    }
    std::vector<Stack::ObjectFrame> Found;
    unsigned Gap = watermark::FirstGap;
    size_t UntilMark = Settle ? Gap : SIZE_MAX;
    uintptr_t SkippedFrom = walk(
        [&](const walker::Cursor &At, const walker::Descriptor &Frame) {
          walker::visitObjects(*Frame.Rest, At.bases(), Objects);
          if (Settle)
            Found.push_back({Frame.Rest, At.bases()});
        },
        [&](const walker::Cursor &At, const walker::Descriptor &Frame) {
          if (--UntilMark == 0) [[unlikely]] {
            watermark::mark(At.returnAddressSlot(), Frame);
            UntilMark = Gap = std::min(2 * Gap, watermark::WidestGap);
          }
          At.visitRoots(Frame, Visit);
        });

    std::span<const Stack::ObjectFrame> Hidden = framesFrom(SkippedFrom);
    for (const Stack::ObjectFrame &Frame : Hidden)
      walker::visitObjects(*Frame.Frame, Frame.Bases, Objects);
    if (Settle)
      settle(Hidden.size(), Found);
  }

private:
  static constexpr unsigned IsMark = walker::Descriptor::IsAlias;

  /// Leaves the ambiguous words to visitPins.
  template <typename Visitor> struct Precise {
    void root(uintptr_t *Slot) { Visit.root(Slot); }
    void object(void *Address, const StillLayout &Layout, uint64_t Count) {
      Visit.object(Address, Layout, Count);
    }
    void ambiguous(const uintptr_t * /*Words*/, uint64_t /*Count*/) {}
    Visitor Visit;
  };

  /// Shows the frames within reach to \p Each, and those with stack objects to
  /// \p WithObjects too. Returns the stack pointer of the first that it
  /// skipped.
  template <typename ObjectsFn, typename FrameFn>
  [[gnu::always_inline]] uintptr_t walk(ObjectsFn WithObjects, FrameFn Each) {
    if (Reach == Extent::Changed && !Target.Changed)
      return 0;
    const unsigned Rare = walker::Descriptor::HasObjects |
                          (Reach == Extent::Changed ? IsMark : 0);
    for (Link *Exit = Target.Innermost; Exit; Exit = Exit->Previous) {
      if (!Exit->isExit())
        continue;
      walker::RegisterHomes Homes{};
      const uintptr_t End = segmentEnd(*Exit);
      const walker::Descriptor *Last = nullptr;
      uintptr_t LastSite = 0;
      for (walker::Cursor At = cursorAt(*Exit, Homes);
           At.stackPointer() <= End;) {
        // A deep stack repeats itself. With this branch predicted, the next
        // frame's place does not wait for a lookup.
        if (At.returnAddress() != LastSite) {
          Last = &describeManaged(At);
          LastSite = At.returnAddress();
        }
        const walker::Descriptor &Frame = *Last;
        if (Frame.Flags & Rare) [[unlikely]] {
          if (Frame.Flags & Rare & IsMark)
            return At.stackPointer();
          WithObjects(walker::Cursor(At), Frame);
        }
        Each(At, Frame);
        At.step(Frame);
      }
    }
    return UINTPTR_MAX;
  }

  /// The remembered frames whose stack pointer is at least this.
  std::span<const Stack::ObjectFrame> framesFrom(uintptr_t StackPointer) const;
  void settle(size_t Unchanged, const std::vector<Stack::ObjectFrame> &Found);
  void visitAmbiguousObjects(FunctionRef<void(uintptr_t)> Pin);

  Stack &Target;
  Extent Reach;
};

} // namespace stillpoint

#endif
