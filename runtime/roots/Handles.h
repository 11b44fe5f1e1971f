// The table that handles live in. Handles.cpp tells how it is cut up.
#ifndef STILLPOINT_RUNTIME_ROOTS_HANDLES_H
#define STILLPOINT_RUNTIME_ROOTS_HANDLES_H

#include "heap/Candidates.h"
#include "roots/Roots.h"
#include "roots/SlicedRoots.h"

struct StillHandle;

namespace stillpoint::gc {

struct HandlePage;

class HandleTable final : public SlicedRoots {
public:
  // Any running thread may call these.

  /// Gives a thread that has no free handles some.
  void refill(Mutator &Self);
  /// Takes back all the free handles of a thread.
  void takeBack(Mutator &Owner);
  void noteWritten(HandlePage &Page);
  void notePinning(HandlePage &Page);

  // The world is stopped for the rest.

  /// The part of RootSet::gather for handles that pin.
  void gatherPinning(RootSet &Roots);
  /// Gives a minor collection the handles that may have been set since the
  /// last.
  void gatherWritten(RootSet &Roots, CandidateSet &Candidates);
  /// Follows the minor collection, when nothing is young.
  void forgetWritten();
  /// For the verifier.
  void gatherAll(RootSet &Roots);

  void beginMarking() override { PagesToMark = All.size(); }
  bool hasMarkingWork() const override { return PagesToMark != 0; }
  void markSome(KeepFn Keep) override;

private:
  bool enlist(HandlePage &Page, std::atomic<bool> &IsListed,
              std::vector<HandlePage *> &List);

  /// Guards the lists.
  LeafMutex Lock;
  std::vector<HandlePage *> All;
  std::vector<HandlePage *> Written;
  std::vector<HandlePage *> Pinning;
  /// Chains of free handles, with their lengths.
  std::vector<std::pair<StillHandle *, size_t>> Free;
  size_t PagesToMark = 0;
};

/// Never destroyed: threads may still use handles while the process exits.
HandleTable &theHandles();

} // namespace stillpoint::gc

#endif
