// Removes old references from the part of a stack that is not in use.
#ifndef STILLPOINT_RUNTIME_BASE_DEADSTACK_H
#define STILLPOINT_RUNTIME_BASE_DEADSTACK_H

#include <array>

namespace stillpoint {

/// Zeroes the stack just below the caller. Later frames will not write all of
/// their words, and a scan for ambiguous roots takes whatever is left in those
/// for a reference. One such word can keep a whole dead structure alive.
[[gnu::noinline]] inline void clearDeadStack() {
  std::array<char, 4096> Zeros{};
  __asm__ volatile("" : : "r"(Zeros.data()) : "memory");
}

} // namespace stillpoint

#endif
