// What the thread layer needs of a collector, which defines these functions.
#ifndef STILLPOINT_RUNTIME_THREADS_COLLECTOR_H
#define STILLPOINT_RUNTIME_THREADS_COLLECTOR_H

#include "base/Upcall.h"

#include <cstdint>

namespace stillpoint {

class Thread;
struct ThunkExit;
/// The collector's own state for one thread.
class Mutator;

/// Runs once, before any thread attaches. The first module, if that is the
/// cause, has been checked, so programEncoding() is known.
STILL_UPCALL void startCollector();

/// Runs when the first module registers, under a WorldLock.
STILL_UPCALL void adoptProgramEncoding();

/// Runs in the child of a fork, with the world stopped.
STILL_UPCALL void resetCollectorAfterFork();

/// Both run on the thread itself, under a WorldLock. After a fork the child
/// also detaches the threads that it has lost.
STILL_UPCALL Mutator *attachMutator(Thread &Self);
STILL_UPCALL void detachMutator(Thread &Leaving);

/// Runs on a stop's leader, for each thread that has run since the last stop.
/// Later stops may not hear of that thread.
STILL_UPCALL void stopMutator(Thread &Stopped);

/// Behind still_refill_stub. The thread is running, and may stop the world.
/// On return \p Bytes are free at the cursor.
STILL_UPCALL void refillMutator(Thread &Self, uint64_t Bytes);

/// Answers Thread::requestPoll. The thread is running, and may stop the world.
STILL_UPCALL void pollMutator(Thread &Self);

/// Behind still_log_stub, still_log_word_stub, still_card_stub and
/// still_expose_stub. None is a safepoint.
STILL_UPCALL void logStore(void *Slot, const void *Value);
STILL_UPCALL void logUntypedStore(void *Slot);
STILL_UPCALL void markCard(void *Slot);
STILL_UPCALL void exposeWord(uintptr_t Word);

/// Begins a native call that has a kept or written pin. The thread is still
/// running, and \p Exit is its innermost link. Not a safepoint.
STILL_UPCALL void lendPins(ThunkExit &Exit);

} // namespace stillpoint

#endif
