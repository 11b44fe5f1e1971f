// The objects that have finalizers, and the running of those that are due.
#ifndef STILLPOINT_RUNTIME_COLLECTOR_FINALIZERS_H
#define STILLPOINT_RUNTIME_COLLECTOR_FINALIZERS_H

#include "collector/Background.h"
#include "collector/Roots.h"

#include <stillpoint/runtime.h>

#include <deque>
#include <mutex>

namespace stillpoint::heap {

class Finalizers {
public:
  // For running threads.
  void add(StillRef Object, StillFinalizer Run, StillRef Data);
  void runDue();
  void runOnDemand() { OnDemand.store(true); }

  // The world is stopped for the rest.

  /// What a trace makes of the objects themselves.
  enum class Objects : uint8_t { Weak, Strong };
  void gather(RootSet &Roots, Objects Strength);

  /// Makes those of the recent or of the older entries due whose objects are
  /// dead. \p Keep then gets the slots that the trace must still follow.
  using IsDeadFn = FunctionRef<bool(Word)>;
  using KeepFn = FunctionRef<void(Word *)>;
  void decideRecent(IsDeadFn IsDead, KeepFn Keep);
  void decideOlder(IsDeadFn IsDead, KeepFn Keep);

  /// Has the due ones run after the pause.
  void announce();
  void resetAfterFork();

private:
  struct Entry {
    Word Object;
    Word Data;
    StillFinalizer Run;
    /// Made a reference of a plain address.
    Word AddedTag;
  };

  bool runOne();

  /// Guards the three lists.
  std::mutex Lock;
  /// Added since the last pause.
  std::vector<Entry> Recent;
  std::deque<Entry> Older;
  std::deque<Entry> Due;

  std::atomic<bool> OnDemand = false;
  std::atomic<unsigned> InProgress = 0;
  Event Finished;
  BackgroundThread Runner{[this] {
    while (runOne()) {
    }
  }};
};

} // namespace stillpoint::heap

#endif
