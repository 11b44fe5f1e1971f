// The audit that verify=1 runs around each collection.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_VERIFIER_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_VERIFIER_H

#include "barrier/Untracked.h"
#include "diagnostics/RawWords.h"
#include "heap/OldSpace.h"
#include "weak/Finalizers.h"

namespace stillpoint::gc {

/// Checks the collector's own structures, and then walks all that is reachable,
/// with none of the collector's tracing code. The first fault ends the program.
class Verifier {
public:
  Verifier(const OldSpace &Old, const UntrackedObjects &Untracked,
           FinalizerTable &Finalizers)
      : Old(Old), Untracked(Untracked), Finalizers(Finalizers) {}

  /// A report places the fault \p When ("before" or "after") collection number
  /// \p Collection.
  void run(StoppedWorld &World, const char *When, uint64_t Collection);

private:
  bool isCondemned(Object Obj) const;
  void reach(Object Obj);
  void scan(Object Obj);
  void check(Slot Referrer, Object Holder);
  [[noreturn]] void fail(const char *Problem, Place Where, Object Holder) const;

  const OldSpace &Old;
  const UntrackedObjects &Untracked;
  FinalizerTable &Finalizers;
  RawWordAudit RawWords;

  // These belong to the present run.
  const char *When = nullptr;
  uint64_t Collection = 0;
  RootSet Roots;
  OwnVector<Object> Reached;
};

} // namespace stillpoint::gc

#endif
