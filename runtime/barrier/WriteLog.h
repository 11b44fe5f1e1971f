// What the write barrier has seen since the last pause.
#ifndef STILLPOINT_RUNTIME_BARRIER_WRITELOG_H
#define STILLPOINT_RUNTIME_BARRIER_WRITELOG_H

#include "base/Options.h"
#include "heap/Words.h"

#include <vector>

namespace stillpoint::gc {

/// The weight of log that a pause can take within its target.
inline size_t heaviestLog() {
  /// This is one machine's speed.
  constexpr size_t WeightPerMicrosecond = 48;
  return WeightPerMicrosecond * options().Pause;
}

/// A word in a range is read in order, and so costs less than a slot.
inline constexpr size_t RangeWordsPerSlot = 8;

/// Belongs to one thread while that runs, and to the collector in a pause.
struct WriteLog {
  void append(const WriteLog &Other);
  /// Sets the Logged bits of its words, which racing threads may have lost.
  void restoreLostBits() const;
  /// Empties it, so that the next store to each of its words is logged again.
  void clear();

  /// Old words that were given a reference. One in a union may have been given
  /// anything since.
  OwnVector<Slot> Slots;
  /// Old words that were given anything.
  OwnVector<SlotRange> Ranges;
  /// Objects that native code may write from now on, with no barrier.
  OwnVector<Object> Untracked;
  /// A native call has begun that may write references.
  bool HasLoans = false;
  /// Roughly what a pause will spend on all this, in slots.
  size_t Weight = 0;
  /// Whether the next pause knows of it.
  bool IsListed = false;
};

} // namespace stillpoint::gc

#endif
