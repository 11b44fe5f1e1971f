// Stack overflow, and running on a larger stack to avoid it.
#ifndef STILLPOINT_RUNTIME_EXCEPTIONS_OVERFLOW_H
#define STILLPOINT_RUNTIME_EXCEPTIONS_OVERFLOW_H

#include <cstdint>

namespace stillpoint {

class Thread;

/// From a poll. Does not return if \p StackPointer is past the limit.
void checkForOverflow(Thread &Self, uintptr_t StackPointer);

} // namespace stillpoint

#endif
