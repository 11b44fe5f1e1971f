// The collector's state for one thread.
#ifndef STILLPOINT_RUNTIME_BARRIER_MUTATOR_H
#define STILLPOINT_RUNTIME_BARRIER_MUTATOR_H

#include "barrier/WriteLog.h"
#include "base/os/ProgramMemory.h"
#include "heap/Block.h"
#include "threads/Thread.h"

#include <optional>

struct StillHandle;

namespace stillpoint {

/// Belongs to its thread while that runs, and to the collector in a pause.
class Mutator : public InOwnCards {
public:
  static Mutator &current() { return *Thread::current().mutator(); }

  /// The nursery block that the cursor is in, if any, and the end of the hole
  /// or block that it is bumping through.
  std::optional<gc::BlockIndex> Buffer;
  gc::Word *BufferEnd = nullptr;
  /// That block was taken for the out-of-memory handler, and for nothing else.
  bool BufferIsBorrowed = false;
  /// Counts down to the next collection that the stress option asks for.
  uint64_t AllocationsLeft = 0;

  gc::WriteLog Log;
  /// The slot after the last logged store, or after the run that it began.
  gc::Slot AfterLastLogged;
  /// A heavier log asks for a pause, which keeps that pause short.
  const size_t HeaviestLog = gc::heaviestLog();
  /// From this weight on, the log leaves out most of the stores that it can.
  /// Under stress it must have them all, for BarrierAudit.
  const size_t SelectiveWeight =
      options().Stress != 0 ? SIZE_MAX : HeaviestLog / 3 * 2;
  unsigned StoresLeftOut = 0;

  const os::ThreadStorage Storage = os::threadStorage();
  /// The thread has run since a minor collection last read that storage.
  bool StorageMayHaveChanged = false;

  StillHandle *FreeHandles = nullptr;
  size_t FreeHandleCount = 0;
};

} // namespace stillpoint

#endif
