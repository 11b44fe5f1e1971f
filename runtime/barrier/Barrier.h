// The write barrier, for the runtime's own stores. The caller is a running
// thread, and none of this is a safepoint.
#ifndef STILLPOINT_RUNTIME_BARRIER_BARRIER_H
#define STILLPOINT_RUNTIME_BARRIER_BARRIER_H

#include "heap/CycleStage.h"
#include "heap/Heap.h"
#include "threads/Collector.h"

namespace stillpoint::gc {

/// Keeps what \p Held may refer to alive through the present marking.
void keepInSnapshot(Value Held);

/// Counts other work that the caller leaves for the next pause.
void addToLogWeight(size_t Weight);

/// The barrier as compiled code has it.
inline void logIfNeeded(Slot Target, Value Stored) {
  if (addressOf(Target) - still_heap.base < still_heap.size &&
      !theHeap().Logged.test(bitOf(Target)))
    logStore(Target.storage(), Stored.pointer());
}

} // namespace stillpoint::gc

#endif
