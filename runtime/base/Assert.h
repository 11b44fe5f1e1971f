// Invariants that execute. They are checked in a build with the CMake option
// STILLPOINT_ASSERTIONS. In any other the condition is compiled but never
// evaluated, so it must have no effect that the program needs.
#ifndef STILLPOINT_RUNTIME_BASE_ASSERT_H
#define STILLPOINT_RUNTIME_BASE_ASSERT_H

#include "base/os/System.h"

namespace stillpoint {
/// For the bookkeeping that only assertions read.
#ifdef STILLPOINT_ASSERTIONS
inline constexpr bool AssertionsAreOn = true;
#else
inline constexpr bool AssertionsAreOn = false;
#endif
} // namespace stillpoint

#ifdef STILLPOINT_ASSERTIONS
/// `Message` is a string literal that says what should have been true.
#define STILL_ASSERT(Condition, Message)                                       \
  (__builtin_expect(static_cast<bool>(Condition), true)                        \
       ? void()                                                                \
       : ::stillpoint::fatal("%s:%d: assertion failed: %s (%s)", __FILE__,     \
                             __LINE__, "" Message, #Condition))
#else
#define STILL_ASSERT(Condition, Message)                                       \
  static_cast<void>(false && static_cast<bool>(Condition) && "" Message)
#endif

#endif
