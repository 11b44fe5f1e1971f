// The objects that have finalizers, and the running of those that are due.
//
// A minor collection decides on the entries that are new. A major cycle goes
// over the others twice, a few at a time: to mark what they hold, and when
// marking has run dry, to find the dead. It decides on all before it keeps any,
// since one may lead to another.
#ifndef STILLPOINT_RUNTIME_WEAK_FINALIZERS_H
#define STILLPOINT_RUNTIME_WEAK_FINALIZERS_H

#include "heap/Candidates.h"
#include "roots/Roots.h"
#include "threads/Background.h"

#include <stillpoint/runtime.h>

#include <deque>
#include <mutex>

namespace stillpoint::heap {

class Finalizers {
public:
  explicit Finalizers(Candidates &Sparse) : Sparse(Sparse) {}

  // For running threads.
  void add(StillRef Object, StillFinalizer Run, StillRef Data);
  void runDue();
  void runOnDemand() { OnDemand.store(true); }

  // The world is stopped for the rest.

  /// Gets a slot that the trace must follow.
  using KeepFn = FunctionRef<void(Word *)>;

  /// These two come before and after a minor collection's trace.
  void gatherRecent(RootSet &Roots);
  void decideRecent(FunctionRef<bool(Word)> IsDead, KeepFn Keep);

  /// Each begins a pass, which markSome does while there is work.
  void beginMarking();
  void beginDeciding();
  bool hasWork() const { return !Unvisited.empty() || !Unmarked.empty(); }
  void markSome(KeepFn Keep);

  /// Every reference in every entry, for the verifier.
  void gatherAll(RootSet &Roots);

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

  using List = std::deque<Entry *>;

  static Entry *takeFirst(List &From);
  std::optional<Entry> takeDue();
  bool runOne();
  void recordReferrers(Entry &Holder);

  Candidates &Sparse;
  /// Running threads take it to use a list. A stop's leader needs none.
  std::mutex Lock;
  /// Each stays at its address, where evacuation may update it, and is in one
  /// of the lists.
  std::deque<Entry> Entries;
  /// Added since the last pause.
  List Recent;
  /// Alive as far as is known. The present pass has yet to see the second.
  List Older;
  List Unvisited;
  /// Found dead by a pass that is not over.
  List Condemned;
  /// May be run. The present marking has yet to see the second.
  List Due;
  List Unmarked;
  /// Null, and kept for reuse, since they may have been recorded as referrers.
  List Spent;
  bool IsDeciding = false;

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
