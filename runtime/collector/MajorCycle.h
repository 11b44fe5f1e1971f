// The major collection, as steps that each fit in a pause.
//
//  1. Choose sparse blocks to evacuate, and take the roots.
//  2. Mark. An idle core does that while the program runs; pauses make up
//     whatever it falls behind the program's allocation.
//  3. Make finalizers due, mark what they need, and then clear ephemerons.
//  4. Sweep, which turns the marks into the record of what is occupied.
//  5. Evacuate the chosen blocks, a group at a time.
//  6. Give surplus memory back to the system.
#ifndef STILLPOINT_RUNTIME_COLLECTOR_MAJORCYCLE_H
#define STILLPOINT_RUNTIME_COLLECTOR_MAJORCYCLE_H

#include "heap/CycleStage.h"
#include "policy/Pacing.h"
#include "roots/SlicedRoots.h"
#include "trace/Copier.h"
#include "trace/Marker.h"

#include <stillpoint/runtime.h>

namespace stillpoint::gc {

/// Unless a member says otherwise, the world is stopped and the nursery empty.
class MajorCycle {
public:
  MajorCycle(const Nursery &TheNursery, OldSpace &Old, CandidateSet &Candidates,
             Copier &TheCopier, FinalizerTable &Finalizers,
             UntrackedObjects &Untracked, StillStats &Totals, unsigned Workers);

  /// Comes before each minor collection, and may add to \p Log. Returns whether
  /// the nursery may become old with no trace, which keeps marking from ending.
  bool prepareForMinor(WriteLog &Log);
  /// One of these follows it, before the logs are cleared. The second is given
  /// the roots that no later minor collection will visit.
  void absorbTrace();
  void absorbUntraced(std::span<WriteLog *const> Logs, const RootSet &Written);

  struct Allowance {
    /// It gets some time even after a long minor collection.
    uint64_t deadline() const {
      return std::max(PauseBegin + Nanoseconds,
                      os::nanoseconds() + (Nanoseconds / 2));
    }

    uint64_t PauseBegin;
    uint64_t Nanoseconds;
    /// What the program has allocated since the last one.
    size_t AllocatedBytes;
    /// What the nursery will need.
    size_t NurseryBytes;
    bool HasIdleCore;
  };
  /// Does this pause's share.
  void advance(StoppedWorld &World, const Allowance &Given);

  /// Marks, if that is behind, and returns whether it did. The nursery need not
  /// be empty.
  bool catchUp(StoppedWorld &World, uint64_t Deadline);

  enum class Compaction : uint8_t { IfWorthwhile, Sparse, All };
  /// Frees everything that is unreachable now.
  void runWhole(StoppedWorld &World, Compaction Wanted, size_t NurseryBytes);

  /// Whether the program should allocate little before the next pause. Any
  /// running thread may ask.
  bool isBehind() const { return Behind; }
  /// Whether the thread that marks concurrently is among the parked ones.
  bool isMarkingConcurrently() const { return Concurrent; }
  /// What the last cycle found alive in long objects with no references.
  size_t rawBytes() const { return RawBytes; }
  void resetAfterFork();

  /// These count the memory outside the heap that objects own. Any running
  /// thread may call them.
  void addNativeBytes(int64_t Bytes) {
    NativeBytes.fetch_add(Bytes, std::memory_order_relaxed);
  }
  size_t nativeBytes() const;

private:
  size_t size() const { return Old.bytes() + nativeBytes(); }
  void begin(StoppedWorld &World, std::optional<CandidateSet::Choice> Which);
  bool markSlice(StoppedWorld &World, size_t Bytes, uint64_t Deadline);
  void mark(StoppedWorld &World, size_t Bytes, uint64_t Deadline);
  void reclaim(StoppedWorld &World, uint64_t Deadline, size_t NurseryBytes);
  void evacuateGroup(StoppedWorld &World);
  void keepPace(StoppedWorld &World, const Allowance &Given);
  /// The first table that has yet to be gone through, if there is one.
  SlicedRoots *nextTable() const;
  bool isMarkingBehind() const;
  void callBackground(size_t NurseryBytes);
  /// Runs on the background thread, while the program does.
  void workInBackground();

  const Nursery &TheNursery;
  OldSpace &Old;
  CandidateSet &Candidates;
  Copier &TheCopier;
  FinalizerTable &Finalizers;
  UntrackedObjects &Untracked;
  StillStats &Totals;
  Marker TheMarker;
  /// In the order that they are gone through.
  const std::array<SlicedRoots *, 3> Tables;
  CyclePolicy Policy;
  RootSet Roots;
  std::atomic<int64_t> NativeBytes = 0;
  bool Behind = false;
  /// The marker had no work when this pause began.
  bool WasDry = false;
  /// It has run dry at some time in this cycle.
  bool HasRunDry = false;
  /// In this pause the marker has been given all that the roots refer to.
  bool HasSeenRoots = false;
  /// The least that NativeBytes has been since the last cycle began.
  size_t SurvivingNativeBytes = 0;

  size_t RawBytes = 0;
  size_t LastFrontier = 0;

  /// Pauses use these five, and so does the background thread between pauses.
  size_t WarmBytes = 0;
  bool MayUseIdleCore = false;
  bool Concurrent = false;
  uint64_t BackgroundNanoseconds = 0;
  size_t BytesMarkedConcurrently = 0;
  BackgroundThread Background{[this] { workInBackground(); }};
};

} // namespace stillpoint::gc

#endif
