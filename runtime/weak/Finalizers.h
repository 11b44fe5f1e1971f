// The objects that have finalizers, and the running of those that are due.
//
// Each finalizer has an entry, which is in exactly one list at a time. A minor
// collection decides on the entries that are new. A major cycle goes over the
// others twice, a few at a time: first to mark what they hold, and then, when
// marking has run dry, to find the dead. It decides on all of them before it
// keeps any, since one dead object may lead to another.
//
//   add -> Recent --minor: alive--> Alive <--------------+
//            |                        | a pass begins    | marked, or alive
//            | minor: dead            v                  |
//            |                      Unvisited -----------+
//            |                        | second pass: dead
//            |                        v
//            |                      Condemned
//            |                        | the second pass ends
//            v      a cycle begins    v
//           Due <================> DueUnmarked
//            |          marked        |
//            +------> Spent <---------+  the finalizer is taken to be run
#ifndef STILLPOINT_RUNTIME_WEAK_FINALIZERS_H
#define STILLPOINT_RUNTIME_WEAK_FINALIZERS_H

#include "heap/Candidates.h"
#include "roots/Roots.h"
#include "roots/SlicedRoots.h"
#include "threads/Background.h"
#include "weak/Ephemerons.h"

#include <stillpoint/runtime.h>

#include <deque>

namespace stillpoint::gc {

class FinalizerTable final : public SlicedRoots {
public:
  explicit FinalizerTable(CandidateSet &Candidates) : Candidates(Candidates) {}

  // Any running thread may call these.

  void add(Value Subject, StillFinalizer Run, Value Data);
  void runDue();
  void runOnDemand() { OnDemand.store(true); }

  // The world is stopped for the rest.

  /// These two come before and after a minor collection's trace.
  void gatherRecent(RootSet &Roots);
  void decideRecent(IsDeadFn IsDead, KeepFn Keep);

  /// These begin the first pass and the second, which markSome carries out.
  void beginMarking() override;
  void beginDeciding();
  bool hasMarkingWork() const override {
    return !Unvisited.empty() || !DueUnmarked.empty();
  }
  void markSome(KeepFn Keep) override;

  /// Every reference in every entry, for the verifier.
  void gatherAll(RootSet &Roots);
  void check() const;

  /// Has the due ones run after the pause.
  void announce();
  void resetAfterFork();

private:
  struct Entry {
    Slot subject() { return Slot(&Subject); }
    Slot data() { return Slot(&Data); }

    Word Subject;
    Word Data;
    StillFinalizer Run;
    /// The program may give a plain address where its encoding wants a tag.
    /// Subject then has this tag added, and the finalizer gets it without.
    Word AddedTag;
  };

  using List = std::deque<Entry *>;

  static Entry *takeFirst(List &From);
  std::optional<Entry> takeDue();
  bool runOne();

  CandidateSet &Candidates;
  /// Guards the entries and the lists.
  LeafMutex Lock;
  /// Each stays at its address, where evacuation may update it.
  OwnDeque<Entry> Entries;
  List Recent;
  List Alive;
  List Unvisited;
  List Condemned;
  List Due;
  List DueUnmarked;
  /// These are null. They are reused and never freed, since they may have been
  /// recorded as referrers.
  List Spent;
  /// Whether the present pass is the second.
  bool IsDeciding = false;

  std::atomic<bool> OnDemand = false;
  std::atomic<unsigned> InProgress = 0;
  Event Finished;
  BackgroundThread Runner{[this] {
    while (runOne()) {
    }
  }};
};

} // namespace stillpoint::gc

#endif
