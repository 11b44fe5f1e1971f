// The roots of one stack, with the world stopped. Workers may scan different
// stacks at once. Gather the pins of every stack before moving anything.
#ifndef STILLPOINT_RUNTIME_STACKS_STACKSCAN_H
#define STILLPOINT_RUNTIME_STACKS_STACKSCAN_H

#include "base/sync/FunctionRef.h"
#include "modules/Modules.h"
#include "stacks/Segment.h"
#include "stacks/Stack.h"
#include "stacks/Watermark.h"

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

  struct PinVisitor {
    /// Gets each word that may point into an object which must stay alive and
    /// still. It may be in the program's encoding, a plain address, or any
    /// bits.
    FunctionRef<void(uintptr_t)> Pin;
    /// Gets each pointer through which a native call may be writing references.
    FunctionRef<void(uintptr_t)> Lent;
    /// Gets ranges of the stack whose words are dead, or precise roots, or have
    /// been given to Pin.
    FunctionRef<void(uintptr_t Begin, uintptr_t End)> Cover;
  };
  /// Only the leader may call this.
  void visitPins(const PinVisitor &Visit);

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
    if (ShadowStack::isInUse()) [[unlikely]] {
      Target.Shadow.visit(Objects);
      return;
    }
    std::vector<Stack::ObjectFrame> Found;
    uintptr_t SkippedFrom = walk(
        Visit, Settle,
        [&](const walker::Cursor &At, const walker::Descriptor &Frame) {
          walker::visitObjects(*Frame.Rest, At.bases(), Objects);
          if (Settle)
            Found.push_back({Frame.Rest, At.bases()});
        },
        [](const Link & /*Exit*/, uintptr_t /*End*/) {});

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

  /// Shows the roots of the frames within reach to \p Visit, and those frames
  /// that have stack objects to \p WithObjects. \p Walked gets each exit, and
  /// where the frames behind it that were shown end. Returns the stack pointer
  /// of the first that it skipped.
  template <typename Visitor, typename ObjectsFn, typename WalkedFn>
  uintptr_t walk(Visitor Visit, bool LeaveMarks, ObjectsFn WithObjects,
                 WalkedFn Walked) {
    if (Reach == Extent::Changed && !Target.Changed)
      return 0;
    const unsigned Unchanged = Reach == Extent::Changed ? IsMark : 0;
    unsigned Gap = watermark::FirstGap;
    size_t UntilMark = LeaveMarks ? Gap : SIZE_MAX;
    walker::RootBuffer Buffer; // NOLINT(*-member-init)
    for (Link *Exit = Target.Innermost; Exit; Exit = Exit->Previous) {
      if (!Exit->isExit())
        continue;
      walker::RegisterHomes Homes{};
      const uintptr_t End = segmentEnd(*Exit);
      walker::Cursor At = cursorAt(*Exit, Homes);
      while (At.stackPointer() <= End) {
        const walker::Descriptor &Frame = describeManaged(At);
        if (Frame.Flags & Unchanged) {
          Walked(*Exit, At.stackPointer());
          return At.stackPointer();
        }
        if (Frame.Flags & walker::Descriptor::HasObjects)
          WithObjects(At, Frame);
        if (UntilMark-- == 0) {
          watermark::mark(At.returnAddressSlot(), Frame);
          UntilMark = Gap = std::min(2 * Gap, watermark::WidestGap);
        }
        At.visitRoots(Frame, Visit);
        At.step(Frame);
        for (uintptr_t *Slot :
             At.skipPlainFrames(End, Unchanged, UntilMark, Buffer))
          Visit.root(Slot);
      }
      Walked(*Exit, At.stackPointer());
    }
    return UINTPTR_MAX;
  }

  /// The remembered frames whose stack pointer is at least this.
  std::span<const Stack::ObjectFrame> framesFrom(uintptr_t StackPointer) const;
  void settle(size_t Unchanged, const std::vector<Stack::ObjectFrame> &Found);
  void visitAmbiguousFrames(const PinVisitor &Visit);

  Stack &Target;
  Extent Reach;
};

} // namespace stillpoint

#endif
