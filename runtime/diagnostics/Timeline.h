// The file that trace=FILE writes, in the Trace Event format that Perfetto
// opens. Any thread may record.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_TIMELINE_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_TIMELINE_H

#include "base/os/System.h"

#include <atomic>
#include <string>

namespace stillpoint::gc {

inline constinit std::atomic<bool> TimelineIsOn = false;

/// The file is completed when the process exits.
void startTimeline(const std::string &Path);
/// For the child of a fork, which leaves the file to its parent.
inline void abandonTimeline() { TimelineIsOn.store(false); }

/// \p Name is plain text of the runtime's own. Times are os::nanoseconds.
void recordInTimeline(const char *Name, uint64_t Begin, uint64_t End);
void recordPauseInTimeline(uint64_t Requested, uint64_t Stopped, uint64_t End,
                           size_t OldBytes);

/// Shows its own lifetime.
class TimelineSpan {
public:
  explicit TimelineSpan(const char *Name)
      : Name(Name),
        Begin(TimelineIsOn.load(std::memory_order_relaxed) ? os::nanoseconds()
                                                           : 0) {}
  ~TimelineSpan() {
    if (Begin != 0)
      recordInTimeline(Name, Begin, os::nanoseconds());
  }
  TimelineSpan(const TimelineSpan &) = delete;
  TimelineSpan &operator=(const TimelineSpan &) = delete;

private:
  const char *Name;
  uint64_t Begin;
};

} // namespace stillpoint::gc

#endif
