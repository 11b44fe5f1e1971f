#include "diagnostics/Statistics.h"

#include "base/os/System.h"
#include "base/sync/Event.h"
#include "heap/Heap.h"

#include <cinttypes>
#include <cstdio>

namespace stillpoint::gc {

// A bucket's number is a small floating-point number: a shift, and the leading
// bits that are left after it.
void Histogram::add(uint64_t Nanoseconds) {
  const unsigned Shift = std::bit_width(Nanoseconds >> (PrecisionBits + 1));
  ++Buckets[(Shift << PrecisionBits) + (Nanoseconds >> Shift)];
  ++Count;
  Total += Nanoseconds;
  Longest = std::max(Longest, Nanoseconds);
}

uint64_t Histogram::percentile(double Fraction) const {
  uint64_t Seen = 0;
  for (uint64_t I = 0; I < Buckets.size(); ++I) {
    if ((Seen += Buckets[I]) < Fraction * Count)
      continue;
    const uint64_t Shift = std::max<uint64_t>(I >> PrecisionBits, 1) - 1;
    return std::min(Longest, ((I - (Shift << PrecisionBits) + 1) << Shift) - 1);
  }
  return Longest;
}

void Statistics::recordPause(const StillStats &Totals,
                             uint64_t NanosecondsToStop, uint64_t Nanoseconds) {
  std::scoped_lock Guard(Lock);
  Latest = Totals;
  Stops.add(NanosecondsToStop);
  Pauses.add(NanosecondsToStop + Nanoseconds);
}

StillStats Statistics::read() {
  std::scoped_lock Guard(Lock);
  StillStats Result = Latest;
  Result.heap_bytes = theHeap().residentBytes();
  Result.peak_heap_bytes = theHeap().peakBytes();
  Result.pause_total_ns = Pauses.Total;
  Result.pause_median_ns = Pauses.percentile(0.5);
  Result.pause_p99_ns = Pauses.percentile(0.99);
  Result.pause_p999_ns = Pauses.percentile(0.999);
  Result.pause_max_ns = Pauses.Longest;
  return Result;
}

void Statistics::print() {
  auto Millis = [](uint64_t Nanoseconds) { return Nanoseconds / 1e6; };
  auto Mebis = [](uint64_t Bytes) { return static_cast<double>(Bytes) / MiB; };
  auto PrintDurations = [&](const char *Name, const Histogram &Of) {
    report("%s: total %.3f ms, median %.3f ms, p99 %.3f ms, p99.9 %.3f ms, "
           "max %.3f ms",
           Name, Millis(Of.Total), Millis(Of.percentile(0.5)),
           Millis(Of.percentile(0.99)), Millis(Of.percentile(0.999)),
           Millis(Of.Longest));
  };
  const StillStats S = read();
  std::fflush(stdout);
  report("collections: %" PRIu64 " minor, %" PRIu64 " major in %" PRIu64
         " slices and %.3f ms of background marking",
         S.minor_collections, S.major_collections, S.major_slices,
         Millis(S.background_ns));
  report("memory: %.1f MiB allocated, %.1f promoted, %.1f evacuated, %.1f "
         "live; heap %.1f, at most %.1f",
         Mebis(S.allocated_bytes), Mebis(S.promoted_bytes),
         Mebis(S.evacuated_bytes), Mebis(S.live_bytes), Mebis(S.heap_bytes),
         Mebis(S.peak_heap_bytes));
  if (S.exposed_bytes != 0)
    report("exposed: %.1f MiB promoted in place", Mebis(S.exposed_bytes));
  std::scoped_lock Guard(Lock);
  PrintDurations("pauses", Pauses);
  PrintDurations("time to safepoint", Stops);
  for (const WaitStatistics *W = WaitStatistics::first(); W; W = W->next())
    report("barrier '%s': %" PRIu64 " waits ended while spinning, %" PRIu64
           " slept",
           W->name(), W->spun(), W->slept());
}

} // namespace stillpoint::gc
