// Finds an object while the program runs, even one made since the last pause.
//
// Such an object is in no bitmap, and its block may still be filling. But the
// objects below it are whole, so the search walks up to it from the nearest
// known header. It leaves landmarks on the way, so that no stretch of a block
// is walked twice between two pauses.
#ifndef STILLPOINT_RUNTIME_HEAP_LANDMARKS_H
#define STILLPOINT_RUNTIME_HEAP_LANDMARKS_H

#include "heap/Words.h"

namespace stillpoint::gc {

/// \p Address must be outside the heap, or belong to an object. The caller is a
/// running thread. Not a safepoint.
Object findObjectWhileRunning(Word Address);

/// Says that a new object, or the filler before it, begins at \p Room.
void addLandmark(const Word *Room);

/// Each collection calls this, since it changes where objects lie.
void forgetLandmarks();

} // namespace stillpoint::gc

#endif
