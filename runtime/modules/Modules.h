// The executables, shared libraries and JIT objects that hold managed code.
#ifndef STILLPOINT_RUNTIME_MODULES_MODULES_H
#define STILLPOINT_RUNTIME_MODULES_MODULES_H

#include "base/sync/FunctionRef.h"

#include <stillpoint/abi/RootMode.h>
#include <stillpoint/contract.h>

#include <cstdint>
#include <mutex>
#include <vector>

namespace stillpoint {

/// What all modules agree on; plain and stackmap until the first registers.
/// They change only then.
uint64_t programEncoding();
const contract::RootMode &programRootMode();

/// Whether a managed frame may hold an address that its table does not list.
/// Once that is so it stays so. Any running thread may make it so.
bool programHasAmbiguousFrames();
void makeFramesAmbiguous();

/// The bytes that \p Global spans.
inline uint64_t bytesOf(const StillGlobal &Global) {
  return Global.count *
         (Global.layout ? Global.layout->size : STILL_WORD_BYTES);
}

/// With the world stopped.
bool programHasThreadLocals();

/// With the world stopped. Each has its address, and may come twice.
void visitGlobals(FunctionRef<void(const StillGlobal &)> Visit);

/// The calling thread's copies of every thread-local root.
class ThreadLocalRoots {
public:
  /// Call it after each stop, running.
  void update();

  /// With the world stopped.
  void visit(FunctionRef<void(const StillGlobal &)> Visit) const;

private:
  struct Located {
    uint64_t Module;
    StillGlobal Copy;
  };
  std::vector<Located> Roots;
  uint64_t Version = 0;
};

/// Ends the program unless \p Module can run beside this runtime and the other
/// modules. The report names the file that holds \p Caller.
void checkAgreement(const StillModule &Module, uintptr_t Caller);

bool hasThreadLocals(const StillModule &Module);

/// Any thread may add a module at any time, even during a stop: until its code
/// has run it has no frames, and its globals hold no heap object. One that has
/// thread-locals needs the world stopped.
void addModule(const StillModule &Module);
/// Under a WorldLock, or with the world stopped if it has thread-locals.
void removeModule(const StillModule &Module);

/// Guards what those two change. It is taken after the world is stopped or
/// locked, never before, and its holder waits for no other thread.
std::mutex &moduleLock();

} // namespace stillpoint

#endif
