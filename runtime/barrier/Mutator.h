// The collector's state for one thread.
#ifndef STILLPOINT_RUNTIME_BARRIER_MUTATOR_H
#define STILLPOINT_RUNTIME_BARRIER_MUTATOR_H

#include "base/Options.h"
#include "heap/Heap.h"
#include "threads/Collector.h"
#include "trace/WorkPool.h"

#include <vector>

struct StillHandle;

namespace stillpoint {
namespace heap {

/// The weight of log that a pause can take within its target.
inline size_t heaviestLog() {
  constexpr size_t WeightPerMicrosecond = 48;
  return WeightPerMicrosecond * options().Pause;
}

/// A word in a range is read in order, and so costs less than a slot.
inline constexpr size_t RangeWordsPerSlot = 8;

/// What the write barrier has seen since the last pause.
struct WriteLog {
  void append(const WriteLog &Other);
  /// Sets the Logged bits of its words, which racing threads may have lost.
  void restoreLostBits() const;
  /// Empties it, so that the next store to each of its words is logged again.
  void clear();

  /// Old words that were given a reference, unless they are also Untyped.
  std::vector<Word *> Slots;
  /// Old words that were given anything.
  std::vector<std::span<Word>> Ranges;
  /// While marking: work for the marker, made of what those words held before,
  /// and of the keys that ephemerons have given out.
  std::vector<WorkPool::Packet> Snapshot;
  /// Roughly what a pause will spend on all this, in slots.
  size_t Weight = 0;
  /// Whether the next pause knows of it.
  bool IsListed = false;
};

/// Whether a major cycle is marking. Changes only while the world is stopped.
inline constinit bool IsMarking = false;

/// Keeps what \p Value may refer to alive through the present marking. The
/// caller is running. Not a safepoint.
void keepInSnapshot(Word Value);

/// Counts other work that the running caller leaves for the next pause.
void addToLogWeight(size_t Weight);

/// The barrier as compiled code has it, for a running thread.
inline void logIfNeeded(void *Slot, const void *Value) {
  if (addressOf(Slot) - still_heap.base < still_heap.size &&
      !theHeap().Logged.test(addressOf(Slot) / WordBytes))
    logStore(Slot, Value);
}

} // namespace heap

/// Belongs to its thread while that runs, and to the collector in a pause.
class Mutator {
public:
  /// The nursery block that the cursor is in, if any.
  heap::Word *Block = nullptr;
  /// Until the next collection that the stress option asks for.
  uint64_t AllocationsLeft = 0;
  heap::WriteLog Log;
  /// Where the last logged store was, or the run that it began ends.
  const heap::Word *AfterLastLogged = nullptr;
  /// A heavier log asks for a pause, which keeps that pause short.
  const size_t HeaviestLog = heap::heaviestLog();
  /// From this weight on, the log leaves out most of the stores that it can.
  const size_t SelectiveWeight =
      options().Stress != 0 ? 0 : HeaviestLog / 3 * 2;
  unsigned StoresLeftOut = 0;
  StillHandle *FreeHandles = nullptr;
  size_t FreeHandleCount = 0;
};

} // namespace stillpoint

#endif
