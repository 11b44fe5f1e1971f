// The write barrier, for the runtime's own stores. The caller is a running
// thread, and none of this is a safepoint.
#ifndef STILLPOINT_RUNTIME_BARRIER_BARRIER_H
#define STILLPOINT_RUNTIME_BARRIER_BARRIER_H

#include "base/HeapRange.h"
#include "heap/CycleStage.h"
#include "heap/Heap.h"
#include "threads/Collector.h"

namespace stillpoint::gc {

/// Counts other work that the caller leaves for the next pause.
void addToLogWeight(size_t Weight);

/// Has the next pause look at words of one object, whatever they then hold.
void logWords(SlotRange Range);

/// Has every collection look at all of \p Obj, which must be exposed.
void logUntracked(Object Obj);

/// Whether the next pause must hear of an old word that has been given \p Bits.
inline bool concernsPause(Word Bits) {
  const Heap &H = theHeap();
  const Word Address = H.Values.masked(Value(Bits));
  const BlockKind Kind = H.kinds().ofReferent(Address);
  // A mark is never cleared while marking lasts.
  return isRemembered(Kind) || (isOld(Kind) && isMarking() &&
                                !H.Marks.test(bitOf(owningWord(Address))));
}

inline bool isInHeap(Place Where) {
  return Where.Address - still_heap.base < still_heap.size;
}

/// The barrier as compiled code has it, for a slot anywhere.
inline void logIfNeeded(Slot Target, Value Stored) {
  if (!mayBeHeapAddress(Stored.bits()))
    return;
  if (!isInHeap(Target))
    markCard(Target.storage());
  else if (!theHeap().Logged.test(bitOf(Target)))
    logStore(Target.storage(), Stored.pointer());
}

} // namespace stillpoint::gc

#endif
