// Marks the old objects that were reachable when a major cycle began.
//
// Objects that become old later are born marked, and the write barrier reports
// each reference that the program overwrites, so marking can be done in any
// number of pieces: by several workers in a pause, or by one thread while the
// program runs (Yuasa, "Real-time garbage collection on general-purpose
// machines", 1990). That thread reads only objects that were complete at an
// earlier pause, so it needs no ordering with the program.
#ifndef STILLPOINT_RUNTIME_COLLECTOR_MARKER_H
#define STILLPOINT_RUNTIME_COLLECTOR_MARKER_H

#include "collector/Candidates.h"
#include "collector/Mutator.h"
#include "collector/Roots.h"
#include "collector/WorkPool.h"

#include <memory>
#include <unordered_map>

namespace stillpoint::heap {

/// The world is stopped for all but markConcurrently.
class Marker {
public:
  Marker(Candidates &Sparse, unsigned Workers);
  ~Marker();

  /// The nursery is empty.
  void begin(const RootSet &Roots);
  /// Takes in what the program has overwritten.
  void absorb(const WriteLog &Log);
  /// Keeps what a slot outside the heap refers to.
  void shade(Word *Slot);

  /// Marks until there are \p Bytes marked in all, or until \p Deadline.
  void markSlice(StoppedWorld &World, size_t Bytes, uint64_t Deadline);
  /// For one running thread at a time. Returns early for a stop.
  void markConcurrently(uint64_t Deadline);
  /// Hands the leader's work, and what workers have recorded, to whoever comes
  /// next.
  void flush();

  /// After flush.
  bool hasWork() const { return Pool.hasPackets(); }
  size_t markedBytes() const {
    return MarkedWords.load(std::memory_order_relaxed) * WordBytes;
  }

  /// With no work left: whether marking has passed \p Value by.
  static bool isDead(Word Value);
  /// With no work left: finds more in ephemerons whose keys were marked while
  /// they began to wait. Returns whether there was any.
  bool retryEphemerons();
  /// Ends the marking.
  void clearEphemerons();

private:
  class Worker;

  Candidates &Sparse;
  WorkPool Pool;
  /// Each is made by the first thread that works under its number.
  std::vector<std::unique_ptr<Worker>> Workers;
  alignas(CacheLineBytes) std::atomic<size_t> MarkedWords = 0;

  /// Guards the two lists of ephemerons whose keys were not marked in time.
  std::mutex Lock;
  std::unordered_multimap<Word *, Word *> WaitingByKey;
  /// Those with no value to keep.
  std::vector<Word *> WeakReferences;
};

} // namespace stillpoint::heap

#endif
