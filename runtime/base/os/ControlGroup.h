// The limits that Linux control groups, version 1 or 2, put on this process.
#ifndef STILLPOINT_RUNTIME_BASE_OS_CONTROLGROUP_H
#define STILLPOINT_RUNTIME_BASE_OS_CONTROLGROUP_H

#include <cstdint>
#include <string>

namespace stillpoint::os {

struct ControlGroupLimits {
  uint64_t Cores = UINT64_MAX;
  uint64_t MemoryBytes = UINT64_MAX;
};

/// The tightest limits of the groups listed in \p Membership and of their
/// ancestors, whose files are under \p Mount.
ControlGroupLimits
readControlGroupLimits(const std::string &Membership = "/proc/self/cgroup",
                       const std::string &Mount = "/sys/fs/cgroup");

/// Empty if the file cannot be read.
std::string readSmallFile(const std::string &Path);

} // namespace stillpoint::os

#endif
