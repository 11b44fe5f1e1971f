// Tables of references that may be too long for one pause to go through.
#ifndef STILLPOINT_RUNTIME_ROOTS_SLICEDROOTS_H
#define STILLPOINT_RUNTIME_ROOTS_SLICEDROOTS_H

#include "base/sync/FunctionRef.h"
#include "heap/Words.h"

namespace stillpoint::gc {

/// Gets a slot whose referent the present trace must keep.
using KeepFn = FunctionRef<void(Slot)>;

/// A major cycle takes such a table a few entries at a time, in pauses, and
/// only when the marker has nothing else to do.
class SlicedRoots {
public:
  virtual void beginMarking() = 0;
  virtual bool hasMarkingWork() const = 0;
  /// The slots that \p Keep gets must stay reference slots until the cycle
  /// ends, since evacuation may update them.
  virtual void markSome(KeepFn Keep) = 0;

protected:
  ~SlicedRoots() = default;
};

} // namespace stillpoint::gc

#endif
