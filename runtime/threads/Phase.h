// The parallel phases of a stop; see StoppedWorld::runParallel.
#ifndef STILLPOINT_RUNTIME_THREADS_PHASE_H
#define STILLPOINT_RUNTIME_THREADS_PHASE_H

#include "base/sync/Event.h"
#include "base/sync/FunctionRef.h"

#include <cstdint>

namespace stillpoint::phase {

// For the leader.
void run(unsigned MaxWorkers, FunctionRef<void(unsigned)> Work);
/// Wakes threads that sleep on \p Parked before it turns to helpers.
void recruit(Event &Parked);

/// The last phase that a thread joined, so that it joins none twice.
struct Seen {
  uint32_t Serial = 0;
};
bool canJoin(Seen Last);
/// Does a worker's share, and returns false if there was no room.
bool tryJoin(Seen &Last);

// With the gate closed.
void dismissHelpers();
void forgetHelpers();

} // namespace stillpoint::phase

#endif
