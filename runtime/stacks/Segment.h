// One stretch of managed frames: from an exit to the entry behind it.
#ifndef STILLPOINT_RUNTIME_STACKS_SEGMENT_H
#define STILLPOINT_RUNTIME_STACKS_SEGMENT_H

#include "stacks/Link.h"
#include "walker/Cursor.h"

namespace stillpoint {

[[noreturn]] void reportUndescribedFrame(uintptr_t ReturnAddress);

inline const walker::Descriptor &describeManaged(const walker::Cursor &At) {
  const walker::Descriptor *Frame = At.describe();
  if (!Frame) [[unlikely]]
    reportUndescribedFrame(At.returnAddress());
  return *Frame;
}

/// A cursor at the frame that called the thunk or stub of \p Exit.
inline walker::Cursor cursorAt(Link &Exit, walker::RegisterHomes &Homes) {
  STILL_ASSERT(Exit.isExit(), "a walk starts at an exit");
  if (Exit.kind() == Link::Stub)
    return {*static_cast<StubExit &>(Exit).Caller, Homes};
  // The thunk has no roots, and saves every register that its caller keeps.
  auto &Thunk = static_cast<ThunkExit &>(Exit);
  Homes[arch::Registers.FramePointer] = &Thunk.FramePointer;
  walker::Cursor At(Thunk.ReturnAddress, 0, Homes);
  At.step(describeManaged(At));
  return At;
}

/// The frames behind \p Exit have their stack pointers at or below this.
inline uintptr_t segmentEnd(const Link &Exit) {
  STILL_ASSERT(Exit.Previous && Exit.Previous->isEntry(),
               "managed frames end at an entry");
  return Exit.Previous->address();
}

} // namespace stillpoint

#endif
