// Marks the old objects that were reachable when a major cycle began.
//
// Objects that become old later are born marked, and the write barrier reports
// each reference that the program overwrites, so marking can be done in any
// number of pieces: by several workers in a pause, or by one thread while the
// program runs (Yuasa, "Real-time garbage collection on general-purpose
// machines", 1990). That thread reads only objects that were complete at an
// earlier pause, so it needs no ordering with the program.
#ifndef STILLPOINT_RUNTIME_TRACE_MARKER_H
#define STILLPOINT_RUNTIME_TRACE_MARKER_H

#include "barrier/WriteLog.h"
#include "heap/Candidates.h"
#include "roots/Roots.h"
#include "trace/Crew.h"
#include "trace/MarkWorker.h"

namespace stillpoint::gc {

/// The world is stopped for all but markConcurrently.
class Marker {
public:
  Marker(CandidateSet &Candidates, unsigned WorkerCount);

  void begin(const RootSet &Roots);
  /// Takes what the program has overwritten out of \p Log.
  void absorb(WriteLog &Log);
  /// Keeps what a slot of some SlicedRoots refers to.
  void keep(Slot Root);

  /// Marks until there are \p Bytes marked in all, or until \p Deadline.
  void markSlice(StoppedWorld &World, size_t Bytes, uint64_t Deadline);
  /// One running thread at a time may call this. It returns early for a stop.
  void markConcurrently(uint64_t Deadline);
  /// Hands the leader's work, and what workers have recorded, to whoever comes
  /// next.
  void flush();

  /// Sees only what has been flushed.
  bool hasWork() const { return Trace.Pool.hasPackets(); }
  size_t markedBytes() const {
    return Trace.MarkedWords.load(std::memory_order_relaxed) * WordBytes;
  }
  /// The part of that in long objects with no references.
  size_t rawBytes() const;

  SlicedRoots &deferredEphemerons() { return Deferred; }
  /// Follows marking. Returns whether any are left.
  bool clearSomeEphemerons();

private:
  CandidateSet &Candidates;
  MarkTrace Trace;
  Crew<MarkWorker, MarkTrace> Workers;
  DeferredEphemerons Deferred{Trace.Waiting};
};

} // namespace stillpoint::gc

#endif
