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

#include "barrier/Mutator.h"
#include "roots/Roots.h"
#include "trace/WorkPool.h"
#include "weak/Ephemerons.h"

#include <memory>

namespace stillpoint::heap {

/// The world is stopped for all but markConcurrently.
class Marker {
public:
  Marker(Candidates &Sparse, unsigned Workers);
  ~Marker();

  /// The nursery is empty.
  void begin(const RootSet &Roots);
  /// The work of keeping whatever old object \p Address is in, if any.
  static Word workOn(Word Address) {
    return addressOf(owningWord(Address)) | Unchecked;
  }
  /// Takes what the program has overwritten out of \p Log.
  void absorb(WriteLog &Log);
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

  /// The part of that in long objects with no references.
  size_t rawBytes() const;

  /// Whether any ephemeron has been marked before its key, and not retried.
  bool hasDeferredEphemerons() const;
  /// Best left until there is no other work.
  void retrySomeEphemerons();
  /// After marking. Returns whether any are left.
  bool clearSomeEphemerons() { return Waiting.clearSome(Sparse); }

private:
  class Worker;

  /// A work item is the address of a word, plus one of these.
  enum ItemTag : Word {
    /// The word is in a small object, as a reference slot has promised.
    Promised = 0,
    /// It may be in any old object, or in none.
    Unchecked = 1,
    /// A chunk of a large object begins there.
    Resumed = 2,
    ItemTagMask = WordBytes - 1,
  };

  Candidates &Sparse;
  WorkPool Pool;
  /// Each is made by the first thread that works under its number.
  std::vector<std::unique_ptr<Worker>> Workers;
  alignas(CacheLineBytes) std::atomic<size_t> MarkedWords = 0;
  WaitingEphemerons Waiting;
};

} // namespace stillpoint::heap

#endif
