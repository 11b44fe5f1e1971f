// The memory of one fiber's stack, above a guard.
#ifndef STILLPOINT_RUNTIME_FIBERS_STACKMEMORY_H
#define STILLPOINT_RUNTIME_FIBERS_STACKMEMORY_H

#include "base/os/System.h"

namespace stillpoint {

class StackMemory {
public:
  /// Below the bounds. Polls catch managed overflow; this catches native.
  static constexpr size_t GuardBytes = size_t{64} * 1024;

  /// At least \p Bytes. Ends the program if the system has no room.
  explicit StackMemory(size_t Bytes);
  ~StackMemory();
  StackMemory(const StackMemory &) = delete;
  StackMemory &operator=(const StackMemory &) = delete;

  os::StackBounds bounds() const { return {Low, Low + Size}; }

private:
  size_t Size;
  uintptr_t Low;
};

} // namespace stillpoint

#endif
