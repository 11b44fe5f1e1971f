// The ephemerons that a trace has reached before their keys. No step here takes
// longer for there being many of them.
#ifndef STILLPOINT_RUNTIME_WEAK_EPHEMERONS_H
#define STILLPOINT_RUNTIME_WEAK_EPHEMERONS_H

#include "heap/Block.h"
#include "heap/Invariants.h"
#include "roots/SlicedRoots.h"

#include <deque>
#include <map>
#include <memory_resource>
#include <unordered_map>
#include <vector>

namespace stillpoint::gc {

/// Whether a reference is to an object that the present trace has not reached.
using IsDeadFn = FunctionRef<bool(Value)>;

/// Whether \p Ephemeron must read as null, although it has yet to be cleared.
/// Any running thread may ask.
bool awaitsClearing(Object Ephemeron);

/// Holds each ephemeron until the trace reaches its key, so that a chain of
/// them takes linear time. The copier and the marker have one each.
class WaitingEphemerons {
public:
  bool empty() const { return Tables.empty() && WeakReferences.empty(); }

  /// Flags the key as awaited. No worker may be tracing, or it could miss that.
  void add(Object Ephemeron);
  /// Calls \p Woken with each ephemeron that waits for \p Key, which has the
  /// flag and has just been reached. Any worker may call this.
  void wake(Object Key, FunctionRef<void(Object)> Woken);

  /// Once the trace is over, makes a few ephemerons forget their dead keys.
  /// \p Survivor gets the key's slot of each weak reference that keeps its key.
  void clearSome(IsDeadFn IsDead, KeepFn Survivor);

private:
  using ByKey = std::pmr::unordered_multimap<const Word *, Object>;

  /// Workers take it to wake a key.
  LeafMutex Lock;
  /// Kept, since malloc would give a great deal back to the system in one go.
  std::pmr::unsynchronized_pool_resource Memory{cardResource()};
  /// A table for each block of keys, since one for all would be slow to grow.
  std::pmr::map<BlockIndex, ByKey> Tables{&Memory};
  /// These have no value to keep, so they need no waking.
  std::pmr::deque<Object> WeakReferences{&Memory};
};

/// The ephemerons that a major cycle has marked before their keys. Most of
/// those keys will be marked anyway, so each ephemeron is looked at again, when
/// there is no other work, before it is made to wait.
class DeferredEphemerons final : public SlicedRoots {
public:
  explicit DeferredEphemerons(WaitingEphemerons &Waiting) : Waiting(Waiting) {}

  /// Takes and clears a worker's list, when no other worker is marking.
  void take(OwnVector<Object> &Found);

  void beginMarking() override;
  bool hasMarkingWork() const override { return !Deferred.empty(); }
  void markSome(KeepFn Keep) override;

private:
  WaitingEphemerons &Waiting;
  OwnDeque<Object> Deferred;
};

} // namespace stillpoint::gc

#endif
