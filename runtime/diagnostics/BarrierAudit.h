// Finds missing barriers under the stress option.
//
// Stress makes nearly every object old at once, and a store of one old object
// into another seldom needs its barrier. So this copies the old space after a
// collection, and before the next it looks for a reference that has changed and
// is in no log.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_BARRIERAUDIT_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_BARRIERAUDIT_H

#include "heap/Words.h"

#include <vector>

namespace stillpoint::gc {

/// The world is stopped for all of it.
class BarrierAudit {
public:
  /// Follows a full collection, whose cost bounds this one's.
  void record();
  /// Ends the program at the first fault, and otherwise forgets the copy.
  void check();

private:
  void add(SlotRange Run);

  OwnVector<SlotRange> Runs;
  OwnVector<Word> Contents;
};

} // namespace stillpoint::gc

#endif
