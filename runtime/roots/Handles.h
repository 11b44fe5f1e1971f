// The collector's side of handles. The world is stopped for all but the first.
#ifndef STILLPOINT_RUNTIME_ROOTS_HANDLES_H
#define STILLPOINT_RUNTIME_ROOTS_HANDLES_H

#include "heap/Candidates.h"
#include "roots/Roots.h"

namespace stillpoint::heap {

/// Takes back the free handles of a thread that is leaving.
void returnHandles(Mutator &Leaving);

/// The part of RootSet::gather for handles that pin.
void gatherPinningHandles(RootSet &Roots);
/// For a minor collection: those that may have been set since the last.
void gatherWrittenHandles(RootSet &Roots, Candidates &Sparse);
/// Once nothing is young.
void forgetWrittenHandles();
/// For the verifier.
void gatherAllHandles(RootSet &Roots);

/// A major cycle's pass over the handles, a few at a time.
class HandlePass {
public:
  void begin();
  bool hasWork() const { return PagesLeft != 0; }
  void markSome(FunctionRef<void(Word *)> Keep, Candidates &Sparse);

private:
  size_t PagesLeft = 0;
};

} // namespace stillpoint::heap

#endif
