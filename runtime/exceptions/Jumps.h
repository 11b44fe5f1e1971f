// Keeps a stack's links right when longjmp or pthread_exit skips their frames.
//
// Managed code announces its own jumps. Native code does not, so the system is
// asked to: glibc calls a watch on each entry that is skipped, and Windows the
// personality of each thunk. Only an entry that has called out can be skipped,
// so the others never pay for a watch.
#ifndef STILLPOINT_RUNTIME_EXCEPTIONS_JUMPS_H
#define STILLPOINT_RUNTIME_EXCEPTIONS_JUMPS_H

#include "stacks/Link.h"

namespace stillpoint {

/// Whether \p Caller, if any, is an entry that is calling out for the first
/// time.
inline bool needsWatching(const Link *Caller) {
  return Caller && Caller->Bits & Link::Unwatched;
}

void startWatching(EntryLink &Entry);

/// For a link that is left by any means but a jump, youngest first.
inline void stopWatching(Link &Left) {
  if (Left.Bits & Link::Watched)
    os::endJumpWatch(static_cast<EntryLink &>(Left).Watch);
}

} // namespace stillpoint

#endif
