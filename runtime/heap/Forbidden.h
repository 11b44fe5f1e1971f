// Under stress, the blocks that a collection has emptied may not be touched for
// a while, so that the first use of a stale pointer is a memory fault.
#ifndef STILLPOINT_RUNTIME_HEAP_FORBIDDEN_H
#define STILLPOINT_RUNTIME_HEAP_FORBIDDEN_H

#include "heap/Block.h"

namespace stillpoint::gc {

// The world is stopped for all of these, and the block is taken but empty.

void forbid(BlockIndex Index);
void permit(BlockRun Run);

/// The copier reads a few words past an object. This permits the block if the
/// trace that is about to begin may so reach it.
void permitIfOverread(BlockIndex Index);

} // namespace stillpoint::gc

#endif
