// The executables, shared libraries and JIT objects that hold managed code.
#ifndef STILLPOINT_RUNTIME_MODULES_MODULES_H
#define STILLPOINT_RUNTIME_MODULES_MODULES_H

#include "base/sync/FunctionRef.h"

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

/// With the world stopped.
bool programHasThreadLocals();

/// With the world stopped. Each has its address, and may come twice.
void visitGlobals(FunctionRef<void(const StillGlobal &)> Visit);
void visitThreadLocals(Thread &Owner,
                       FunctionRef<void(const StillGlobal &)> Visit);

/// The calling thread's copies of every thread-local root.
class ThreadLocalRoots {
public:
  /// Call it after each stop, running.
  void update();

private:
  friend void visitThreadLocals(Thread &,
                                FunctionRef<void(const StillGlobal &)>);

  struct Located {
    uint64_t Module;
    StillGlobal Copy;
  };
  std::vector<Located> Roots;
  uint64_t Version = 0;
};

/// From now on modules stay registered: other threads still run their code
/// while the process exits.
void keepModulesAtExit();

} // namespace stillpoint

#endif
