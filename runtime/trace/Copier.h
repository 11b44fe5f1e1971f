// Moves the live objects out of the nursery, or out of sparse old blocks.
//
// A trace is depth first, so a child lands beside its parent. An object's
// header is replaced by the address of its copy. One that must stay, because it
// is pinned or memory has run out, is forwarded to itself until the trace ends.
// The leader starts alone, with no atomic operation, and opens a parallel phase
// once the job has proved large enough.
#ifndef STILLPOINT_RUNTIME_TRACE_COPIER_H
#define STILLPOINT_RUNTIME_TRACE_COPIER_H

#include "barrier/Mutator.h"
#include "heap/Candidates.h"
#include "heap/Nursery.h"
#include "trace/WorkPool.h"
#include "weak/Finalizers.h"

#include <memory>
#include <unordered_map>

namespace stillpoint::heap {

/// The world is stopped for all of it.
class Copier {
public:
  Copier(Nursery &Young, OldSpace &Old, Candidates &Sparse, unsigned Workers);
  ~Copier();

  /// Both return the bytes that survived. The first empties the nursery.
  size_t collectNursery(StoppedWorld &World, const RootSet &Roots,
                        std::span<WriteLog *const> Logs, Finalizers &Final);
  size_t evacuate(StoppedWorld &World, const RootSet &Roots,
                  const Candidates::Group &Group);

private:
  class Worker;

  /// A share of the roots.
  struct Job {
    enum Kind : uint8_t { OneStack, OtherRoots, Slots, Ranges, Referrers };
    Kind What;
    /// The stack's index, or the number of entries.
    size_t Count;
    const void *Entries;
  };

  template <typename T>
  void addJobs(Job::Kind What, const std::vector<T> &List);
  void trace(StoppedWorld &World, const RootSet &From);
  void traceInParallel(StoppedWorld &World);
  void settleEphemerons();
  size_t finish();

  Nursery &Young;
  OldSpace &Old;
  Candidates &Sparse;
  WorkPool Pool;
  /// Each is made by the first thread that works under its number.
  std::vector<std::unique_ptr<Worker>> Workers;

  // Of the present trace.
  const RootSet *Roots = nullptr;
  std::vector<Job> Jobs;
  std::atomic<size_t> NextJob = 0;
  bool IsShared = false;
  bool HasUntypedWords = false;
  /// Ephemerons whose keys have not been reached, by key. The leader's alone.
  std::unordered_multimap<Word *, Word *> Waiting;

  /// What the last trace copied, and how many of the next stay serial because
  /// help has not paid.
  size_t LastWords = 0;
  unsigned SerialTraces = 0;
  unsigned SerialPenalty = 0;
};

} // namespace stillpoint::heap

#endif
