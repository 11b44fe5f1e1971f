// Marks the old objects that are reachable, in any number of pieces: by several
// workers in a pause, or by one thread while the program runs.
//
// It is an incremental update (Dijkstra and others, "On-the-fly garbage
// collection", 1978; Boehm, Demers and Shenker, "Mostly parallel garbage
// collection", 1991), so the program never reports what it overwrites. Instead,
// each minor collection visits every root and old word that may have been given
// a reference since the last, and the objects that it promotes. Those are born
// marked, and it passes on the unmarked old objects that it sees. Marking is
// over when it runs dry in the same pause as such a collection.
//
// The thread that marks while the program runs reads only objects that were
// complete at an earlier pause, so it needs no ordering. A word that it reads
// too early or too late is in a log.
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
  /// Takes what a minor collection has seen.
  void absorb(std::span<const MarkItem> Shaded);
  /// These do that collection's part, when the nursery has become old untraced.
  void absorb(const WriteLog &Log);
  void absorb(const RootSet &Roots);
  /// Adds to \p Log the words of unions that the next pause must look at again.
  void takeUnsettled(WriteLog &Log);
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
