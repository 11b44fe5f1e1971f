#include "policy/Pacing.h"

#include <utility>

namespace stillpoint::gc {
namespace {

/// For each thread. With little survival a larger one only misses the cache.
constexpr size_t SmallestNursery = 512 * KiB;
/// It may have this for each thread, and once more, if half as much is live.
constexpr size_t LargestNurseryShare = 8 * MiB;
/// It may have this for each thread however little is live.
constexpr size_t ModestNursery = 4 * MiB;
/// The shares of the time above which the nursery grows, and below which it
/// shrinks.
constexpr double CostlyShare = 0.02;
constexpr double CheapShare = 0.004;
constexpr double SurvivalForInPlace = 0.75;
constexpr double HopelessSurvival = 0.98;
/// What a minor collection aims for, in pause targets.
constexpr double PatienceForDeaths = 3;
constexpr double PatienceForSurvivors = 0.5;
constexpr size_t LongStreak = 8;
constexpr size_t LongestRunInPlace = 15;

/// A small heap may grow by more than its overhead between cycles: by some
/// multiple of its live data, within these bounds.
constexpr size_t LeastHeadroom = 4 * MiB;
constexpr size_t ModestHeadroom = 16 * MiB;
constexpr double RoundsPerHeadroom = 4;
/// Marking is about as fast as allocating, so such cycles cost about 1%.
constexpr size_t AllocationPerIdleCycle = 100;

} // namespace

NurseryPolicy::NurseryPolicy(const Options &Settings, size_t HeapLimit)
    : IsFixed(Settings.Nursery != 0), PauseNanoseconds(Settings.Pause * 1000),
      Largest(IsFixed ? std::min<size_t>(Settings.Nursery, HeapLimit / 2)
                      : HeapLimit / 8),
      Budget(IsFixed ? Largest : std::min(SmallestNursery, Largest)) {}

void NurseryPolicy::record(const Round &Last) {
  if (IsFixed)
    return;
  constexpr double Memory = 0.75;
  ProgramTime = (Memory * ProgramTime) + Last.ProgramNanoseconds;
  CollectorTime = (Memory * CollectorTime) + Last.CollectorNanoseconds;
  const double Share = CollectorTime / (ProgramTime + CollectorTime);

  const size_t Most =
      std::min(Largest, std::clamp(std::min(Last.OldBytes, 2 * Last.LiveBytes),
                                   ModestNursery * Last.Threads,
                                   LargestNurseryShare * (Last.Threads + 1)));
  const size_t Least = std::min(Most, SmallestNursery * Last.Threads);
  // While most objects die, a smaller nursery would promote more of them for
  // little gain in the length of a pause. While nearly all go on surviving, a
  // larger one gains nothing.
  const bool MostSurvive =
      Last.SurvivingBytes >= SurvivalForInPlace * Last.UsedBytes;
  const bool AllSurvive =
      Last.SurvivingBytes >= HopelessSurvival * Last.UsedBytes;
  SurvivalStreak = AllSurvive ? SurvivalStreak + 1 : 0;
  const double Patience = !MostSurvive                   ? PatienceForDeaths
                          : SurvivalStreak >= LongStreak ? PatienceForSurvivors
                                                         : 1;
  double Room = PauseNanoseconds * Patience / (Last.CollectorNanoseconds + 1);
  // Raw data is so quick to copy that one round might use up all the headroom.
  if (Last.RawBytes > Last.LiveBytes / 2)
    Room = std::min(Room, std::max(ModestHeadroom, Last.LiveBytes) /
                              RoundsPerHeadroom / (Last.SurvivingBytes + 1));
  double Factor = 1;
  if (Room < 1)
    Factor = std::max(Room, 0.75);
  else if (Share > CostlyShare)
    Factor = std::min(Room, 2.0);
  else if (Share < CheapShare)
    Factor = 0.95;
  Budget = std::clamp(static_cast<size_t>(Budget * Factor), Least, Most);

  // A nursery that can still grow may yet give its objects time to die.
  const bool CanGrow = Room > 1.5 && Last.UsedBytes < Most / 4 * 3;
  if (CanGrow || !MostSurvive)
    RunInPlace = 0;
  else
    RunInPlace = std::min((2 * RunInPlace) + 1, LongestRunInPlace);
  RoundsInPlace =
      std::min(RunInPlace, std::max(Last.OldBytes, ModestHeadroom) / Budget);
}

bool NurseryPolicy::takeRoundInPlace() {
  if (RoundsInPlace == 0)
    return false;
  --RoundsInPlace;
  return true;
}

CyclePolicy::CyclePolicy(const Options &Settings, size_t HeapLimit)
    : OverheadPercent(Settings.Overhead), Limit(HeapLimit / 4 * 3) {
  endMarking(0, 0, 0, 0);
}

void CyclePolicy::recordRound(size_t AllocatedBytes, size_t UsedBytes) {
  AllocatedSince += AllocatedBytes;
  Peak = std::max(Peak, UsedBytes);
}

// A heap that swings would otherwise fault the same pages in again each cycle.
size_t CyclePolicy::bytesToKeep(size_t NurseryBytes) const {
  constexpr size_t WidestSwing = 3;
  const size_t Wanted =
      std::clamp(std::max(Peak, LastPeak), Goal, WidestSwing * Goal);
  return Wanted + (Wanted / 8) + NurseryBytes + MiB;
}

bool CyclePolicy::wantsCycle(size_t Size) const {
  return Size >= Trigger ||
         (Size >= MiB && AllocatedSince / AllocationPerIdleCycle >= Size);
}

void CyclePolicy::beginMarking(size_t Size) {
  SizeAtStart = Size;
  AllocatedSince = 0;
  LastPeak = std::exchange(Peak, 0);
}

size_t CyclePolicy::bytesDue(size_t Size) const {
  const size_t Grown = Size - std::min(Size, SizeAtStart);
  const size_t Runway =
      std::max(Goal - std::min(Goal, SizeAtStart), (Goal - Trigger) / 2);
  // As much as last time is expected to be live. Past the goal the same rate
  // holds, so a heap that is all live is marked before it has grown much more.
  const double Expected = std::max(Live, SizeAtStart / 2);
  return static_cast<size_t>(Expected * Grown / (Runway + 1));
}

void CyclePolicy::endMarking(size_t Size, size_t LiveBytes, size_t RawBytes,
                             double ConcurrentShare) {
  const size_t Grown = Size - std::min(Size, SizeAtStart);
  Live = LiveBytes;
  // Headroom pays for marking, of which raw data needs next to none.
  size_t Headroom = (Live - (RawBytes / 2)) / 100 * OverheadPercent;
  Headroom = std::max(Headroom,
                      std::clamp(4 * Headroom, LeastHeadroom, ModestHeadroom));
  Headroom =
      std::min(Headroom, std::max(Limit - std::min(Limit, Live), Limit / 16));
  Goal = Live + Headroom;
  // The next cycle starts early enough for an idle core to do its marking. If
  // none could, it starts late: what grows meanwhile survives it, and so brings
  // the one after that nearer.
  const bool IdleCoreSuffices = Grown < ConcurrentShare * Headroom;
  const size_t Runway =
      IdleCoreSuffices ? static_cast<size_t>(1.25 * Grown / ConcurrentShare)
                       : 0;
  Trigger = Goal - std::clamp(Runway, Headroom / 8, Headroom / 2);
}

} // namespace stillpoint::gc
