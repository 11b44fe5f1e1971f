// The objects whose addresses the program may have copied where no collection
// can update them. They never move, and still die when nothing reaches them.
//
// Exposing looks up no object. It sets the bit of the address in Heap::Exposed,
// and flags the block. An object owns the addresses from its start to one past
// its end, so it is exposed if any bit is set from one word above its header to
// the next object's header. The last of a block's bits thus lies in the next.
#ifndef STILLPOINT_RUNTIME_HEAP_EXPOSURE_H
#define STILLPOINT_RUNTIME_HEAP_EXPOSURE_H

#include "heap/Heap.h"

namespace stillpoint::gc {

/// Any number will do. A running thread or a worker of a trace may call this.
void expose(Word Address);

/// Whether anything has ever been exposed.
bool anyExposed();

/// \p Obj has \p Words, and its header need not be intact.
bool isExposed(Object Obj, size_t Words);

/// Whether the object around \p Inside may be exposed. This needs no lookup.
inline bool mayBeExposed(Place Inside) {
  return theHeap().headOf(Inside).HasExposures.load(std::memory_order_relaxed);
}

// The world is stopped for the rest, each of which takes a block of small
// objects. A mixed block's old objects are left out.

/// An object counts once for each of its words that has been exposed.
size_t countExposures(BlockIndex Index);
void forEachExposed(BlockIndex Index, FunctionRef<void(Object)> Visit);

/// Clears the bits of all but the old objects that occupy the block.
void forgetDeadExposures(BlockIndex Index);

} // namespace stillpoint::gc

#endif
