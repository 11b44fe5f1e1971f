// Marks the stretches of the runtime in which no collection may run.
#ifndef STILLPOINT_RUNTIME_THREADS_NOSAFEPOINT_H
#define STILLPOINT_RUNTIME_THREADS_NOSAFEPOINT_H

#include "base/Assert.h"

namespace stillpoint {

/// While one lives, a build with assertions stops at any safepoint that its
/// thread reaches, whether or not a collection is waiting there.
class NoSafepointScope {
public:
  using Handler = void (*)();

  NoSafepointScope() { enter(); }
  ~NoSafepointScope() { leave(); }
  NoSafepointScope(const NoSafepointScope &) = delete;
  NoSafepointScope &operator=(const NoSafepointScope &) = delete;

  /// These two serve a stretch that is not a block of code.
  static void enter() {
    if constexpr (AssertionsAreOn)
      ++Depth;
  }
  static void leave() {
    if constexpr (AssertionsAreOn)
      --Depth;
  }

  /// Every safepoint calls this.
  static void assertAbsent() {
    STILL_ASSERT(Depth == 0, "no safepoint may lie here");
    if (Trap) [[unlikely]]
      Trap();
  }

  /// In any build, makes the thread's safepoints call \p Called, unless that
  /// is null. Checked code does so around a call of a leaf.
  static void trapWith(Handler Called) { Trap = Called; }

private:
  static inline constinit thread_local unsigned Depth = 0;
  static inline constinit thread_local Handler Trap = nullptr;
};

} // namespace stillpoint

#endif
