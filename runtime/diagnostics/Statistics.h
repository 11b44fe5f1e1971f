// What stats=1 prints and still_get_stats returns.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_STATISTICS_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_STATISTICS_H

#include <stillpoint/runtime.h>

#include <array>
#include <mutex>

namespace stillpoint::gc {

/// Counts durations to within a few percent, in constant space.
class Histogram {
public:
  void add(uint64_t Nanoseconds);
  /// The least duration that \p Fraction of them do not exceed.
  uint64_t percentile(double Fraction) const;

  uint64_t Count = 0;
  uint64_t Total = 0;
  uint64_t Longest = 0;

private:
  static constexpr unsigned PrecisionBits = 4;
  std::array<uint64_t, 64 << PrecisionBits> Buckets{};
};

/// Any thread may use it, even one that a stop is waiting for.
class Statistics {
public:
  void recordPause(const StillStats &Totals, uint64_t NanosecondsToStop,
                   uint64_t Nanoseconds);
  StillStats read();
  void print();

private:
  std::mutex Lock;
  StillStats Latest{};
  Histogram Pauses;
  Histogram Stops;
};

} // namespace stillpoint::gc

#endif
