// What happens when an allocation finds no memory.
//
//  1. The thread collects the whole heap, and tries again before it lets any
//     other thread go on. A failure then means that the live data does not fit.
//  2. It calls the program's handler, and takes out a loan for it: while the
//     handler runs, this thread alone may use the heap's last few blocks.
//  3. The loan ends with the handler, by whatever route that leaves. The next
//     collection moves what the handler made out of those blocks, so they can
//     be lent again, to any number of threads in turn.
#ifndef STILLPOINT_RUNTIME_API_OUTOFMEMORY_H
#define STILLPOINT_RUNTIME_API_OUTOFMEMORY_H

#include "heap/Heap.h"

namespace stillpoint::gc {

/// Tries to take memory for one allocation, and returns whether it could.
using AttemptFn = FunctionRef<bool(Heap::Taker)>;

/// Repeats \p Attempt, which has failed once to find \p Bytes, until it
/// succeeds. A safepoint, but for the time after that success.
[[gnu::cold]] void recoverMemory(uint64_t Bytes, AttemptFn Attempt);

template <typename Function> void insistOn(uint64_t Bytes, Function Attempt) {
  if (!Attempt(Heap::Taker::Program)) [[unlikely]]
    recoverMemory(Bytes, Attempt);
}

} // namespace stillpoint::gc

#endif
