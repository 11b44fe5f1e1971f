// Moves the live objects out of the nursery, or out of sparse old blocks.
//
// A trace is depth first, so a child lands beside its parent. An object's
// header is replaced by the address of its copy. One that must stay, because it
// is pinned or held (see Holding.h) or memory has run out, is forwarded to
// itself until the trace ends. The leader starts alone, with no atomic
// operation, and opens a parallel phase once the job has proved large enough.
//
// While a cycle is marking, a minor collection also lists for the marker each
// unmarked old object that it sees a reference to. Marker.h says why.
#ifndef STILLPOINT_RUNTIME_TRACE_COPIER_H
#define STILLPOINT_RUNTIME_TRACE_COPIER_H

#include "barrier/Untracked.h"
#include "barrier/WriteLog.h"
#include "heap/Candidates.h"
#include "heap/Nursery.h"
#include "trace/CopyWorker.h"
#include "trace/Crew.h"
#include "weak/Finalizers.h"

namespace stillpoint::gc {

/// The world is stopped for all of it.
class Copier {
public:
  Copier(Nursery &TheNursery, OldSpace &Old, CandidateSet &Candidates,
         unsigned WorkerCount);

  /// Both return the bytes that survived. The first empties the nursery.
  size_t collectNursery(StoppedWorld &World, const RootSet &Roots,
                        std::span<WriteLog *const> Logs,
                        UntrackedObjects &Untracked,
                        FinalizerTable &Finalizers);
  size_t evacuate(StoppedWorld &World, const RootSet &Roots,
                  const CandidateSet::Group &Group);

  /// Hands over that list, in pieces.
  void takeShaded(FunctionRef<void(std::span<const MarkItem>)> Take);

  /// The bytes of all the young objects that have become old in place because
  /// they were exposed.
  size_t exposedBytes() const { return ExposedWords * WordBytes; }

private:
  struct Survivors {
    size_t Bytes;
    size_t CopiedBytes;
  };

  template <typename Job, typename Entry>
  void addJobs(const OwnVector<Entry> &List);
  void trace(StoppedWorld &World, const RootSet &Roots);
  void traceInParallel(StoppedWorld &World);
  void settleEphemerons();
  Survivors finish(bool CountsExposed);

  Nursery &TheNursery;
  CandidateSet &Candidates;
  CopyTrace Trace;
  Crew<CopyWorker, CopyTrace> Workers;

  size_t ExposedWords = 0;

  /// What the last minor collection copied.
  size_t LastWords = 0;
  /// How many of the next traces stay serial, because help has not paid.
  unsigned SerialTraces = 0;
  unsigned SerialPenalty = 0;
};

} // namespace stillpoint::gc

#endif
