// The collector's policy: how large the nursery is, and when and how fast a
// major cycle runs. It does arithmetic on what it is told, and nothing else.
#ifndef STILLPOINT_RUNTIME_POLICY_PACING_H
#define STILLPOINT_RUNTIME_POLICY_PACING_H

#include "base/Options.h"
#include "heap/Heap.h"

namespace stillpoint::gc {

class NurseryPolicy {
public:
  struct Round {
    size_t UsedBytes;
    size_t SurvivingBytes;
    uint64_t ProgramNanoseconds;
    uint64_t CollectorNanoseconds;
    size_t OldBytes;
    size_t LiveBytes;
    /// The part of that in long objects with no references.
    size_t RawBytes;
    unsigned Threads;
  };

  NurseryPolicy(const Options &Settings, size_t HeapLimit);

  size_t budget() const { return Budget; }
  /// Learns from a minor collection that the budget asked for.
  void record(const Round &Last);
  /// Whether so much has been surviving that this nursery should become old as
  /// it is, with no trace. Counts that round.
  bool takeRoundInPlace();

private:
  const bool IsFixed;
  const uint64_t PauseNanoseconds;
  const size_t Largest;
  size_t Budget;
  /// Averages over the last few rounds.
  double ProgramTime = 0;
  double CollectorTime = 0;
  /// Collections in a row that nearly all objects have survived.
  size_t SurvivalStreak = 0;
  size_t RoundsInPlace = 0;
  size_t RunInPlace = 0;
};

/// Sizes are of old objects and the native memory that they own.
class CyclePolicy {
public:
  CyclePolicy(const Options &Settings, size_t HeapLimit);

  /// Counts young objects too, so that a program which has stopped promoting
  /// still finds out that its data has died.
  void recordRound(size_t AllocatedBytes, size_t UsedBytes);
  bool wantsCycle(size_t Size) const;

  void beginMarking(size_t Size);
  /// How much should have been marked by now, to finish within the goal.
  size_t bytesDue(size_t Size) const;
  /// \p RawBytes of what lives are in long objects with no references, and
  /// \p ConcurrentShare of it was marked while the program ran.
  void endMarking(size_t Size, size_t LiveBytes, size_t RawBytes,
                  double ConcurrentShare);

  /// The size that the old space should peak at.
  size_t goal() const { return Goal; }
  /// How much should stay resident after a cycle.
  size_t bytesToKeep(size_t NurseryBytes) const;
  void forgetPeaks() { Peak = LastPeak = 0; }

private:
  const size_t OverheadPercent;
  const size_t Limit;
  size_t Live = 0;
  size_t Goal = 0;
  size_t Trigger = 0;
  size_t SizeAtStart = 0;
  size_t AllocatedSince = 0;
  /// The most in use since this cycle began, and in the one before.
  size_t Peak = 0;
  size_t LastPeak = 0;
};

} // namespace stillpoint::gc

#endif
