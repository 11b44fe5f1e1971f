// The old objects that native code may write at any time, with no barrier. Each
// minor collection reads all of them. They are exposed, so they never move.
#ifndef STILLPOINT_RUNTIME_BARRIER_UNTRACKED_H
#define STILLPOINT_RUNTIME_BARRIER_UNTRACKED_H

#include "barrier/WriteLog.h"

#include <span>

namespace stillpoint::gc {

/// The world is stopped for all of it.
class UntrackedObjects {
public:
  /// Adds the objects in the logs that are old. A minor collection calls this
  /// before its trace, and again for the survivors.
  void addOld(std::span<WriteLog *const> Logs);
  /// Follows marking.
  void removeUnmarked();

  const OwnVector<Object> &all() const { return Sorted; }

private:
  OwnVector<Object> Sorted;
};

} // namespace stillpoint::gc

#endif
