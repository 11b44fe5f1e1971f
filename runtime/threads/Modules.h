// The executables, shared libraries and JIT objects that hold managed code.
#ifndef STILLPOINT_RUNTIME_THREADS_MODULES_H
#define STILLPOINT_RUNTIME_THREADS_MODULES_H

#include "sync/FunctionRef.h"

#include <stillpoint/contract.h>

#include <cstdint>
#include <vector>

namespace stillpoint {

class Thread;

/// What all modules agree on; plain and stackmap until the first registers.
/// They change only then, under a WorldLock.
uint64_t programEncoding();
StillRootMode programRootMode();

/// Whether any frame may have a stack object of ambiguous words.
bool programHasAmbiguousFrames();

/// With the world stopped. Each global comes once, with its address.
void visitGlobals(FunctionRef<void(const StillGlobal &)> Visit);
void visitThreadLocals(Thread &Owner,
                       FunctionRef<void(const StillGlobal &)> Visit);

/// The calling thread's copies of every thread-local root. Under a WorldLock,
/// or running.
std::vector<StillGlobal> locateThreadLocalRoots();

} // namespace stillpoint

#endif
