// A stack that may hold managed frames. A thread has one of its own, and may
// switch to others.
#ifndef STILLPOINT_RUNTIME_STACKS_STACK_H
#define STILLPOINT_RUNTIME_STACKS_STACK_H

#include "base/OwnCards.h"
#include "base/os/System.h"
#include "stacks/Link.h"
#include "stacks/ShadowStack.h"
#include "walker/Cursor.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace stillpoint {

/// Only a running thread may create, destroy or switch to one; no safepoint
/// lies within those. The collector owns them all while the world is stopped.
class Stack {
public:
  /// What is left when a poll reports overflow. It is for the runtime, which
  /// collects on the program's stack, and for frames that do not poll.
  static constexpr uintptr_t ReservedBytes = uintptr_t{32} * 1024;

  /// An address this far below a stack is taken for a frame that ran off it.
  static constexpr uintptr_t OverrunBytes = uintptr_t{1024} * 1024;

  /// An empty stack. With empty bounds, overflow is not checked.
  explicit Stack(os::StackBounds Bounds);
  ~Stack();
  Stack(const Stack &) = delete;
  Stack &operator=(const Stack &) = delete;

  os::StackBounds bounds() const { return Bounds; }
  /// While it is suspended.
  Link *innermost() const { return Innermost; }
  uintptr_t limit() const { return Limit; }
  bool isOverrunAt(uintptr_t Address) const {
    return Address < Limit && Address + OverrunBytes >= Bounds.Low;
  }

  /// The lowest address in use while the stack is suspended. The callee-saved
  /// registers are at or above it. Only cooperative frames need this.
  void setTop(const void *Address) {
    Top = reinterpret_cast<uintptr_t>(Address);
  }

  /// Forgets the frames of a suspended stack that will never resume them.
  void abandonFrames();

  /// The stack that still_run_on_stack left for this one, if it made this one.
  Stack *Outer = nullptr;
  bool HandlesOverflow = false;

  /// Pins \p Reference, which a callback returns to the native code behind
  /// \p Caller, until that code returns.
  void keepResult(Link *Caller, uintptr_t Reference);
  /// Those still pinned when \p Youngest is the innermost link.
  std::span<const uintptr_t> keptResults(const Link *Youngest) const;

  /// Pins \p Word until the native call behind \p Exit, the innermost, returns.
  /// The first call for each exit must be beginLoan.
  void beginLoan(ThunkExit &Exit);
  void lend(ThunkExit &Exit, uintptr_t Word) {
    Lent.push_back(Word);
    Exit.LentEnd = Lent.size();
  }

  /// Puts the stack among the changed ones.
  void markChanged() {
    if (!Changed) [[unlikely]]
      addToChanged();
  }

  /// With the world stopped. The second has those that a minor collection must
  /// scan: the ones that have run since they were settled, and the ones with
  /// memory that others may write: stack objects, cooperative frames or loans.
  /// Each span is good until the next call of changed().
  static std::span<Stack *const> all();
  static std::span<Stack *const> changed();

private:
  friend class Thread;
  friend class StackScan;

  /// A frame with stack objects, which a watermark may hide.
  struct ObjectFrame {
    uintptr_t stackPointer() const {
      return Bases[frametable::Location::StackPointer];
    }

    const walker::Details *Frame;
    walker::Bases Bases;
  };

  static constexpr uint32_t Unlisted = UINT32_MAX;
  void addToChanged();
  void keepNativeWords(const Link *Caller);
  bool needsNoScan() const {
    return !Changed && !IsWrittenNatively && ObjectFrames.empty();
  }

  os::StackBounds Bounds;
  uintptr_t Limit;
  /// Current while the stack is suspended or the world is stopped.
  Link *Innermost = nullptr;
  ShadowStack Shadow;
  void *JumpWatches = nullptr;
  uintptr_t Top = 0;
  /// It has run since it was last settled.
  bool Changed = false;
  /// It has cooperative frames, or a native call with a loan.
  bool IsWrittenNatively = false;
  uint32_t IndexInAll = Unlisted;
  uint32_t IndexInChanged = Unlisted;
  /// As of the last settling scan, oldest first.
  std::vector<ObjectFrame> ObjectFrames;
  /// References that callbacks have returned to native code.
  OwnVector<uintptr_t> Kept;
  size_t KeptByOutermost = 0;
  /// What the memory held that native calls may now be writing.
  OwnVector<uintptr_t> Lent;
};

} // namespace stillpoint

#endif
