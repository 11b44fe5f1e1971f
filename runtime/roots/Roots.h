// Everything outside the heap that refers into it.
#ifndef STILLPOINT_RUNTIME_ROOTS_ROOTS_H
#define STILLPOINT_RUNTIME_ROOTS_ROOTS_H

#include "heap/Object.h"
#include "roots/CardScan.h"
#include "stacks/StackScan.h"
#include "threads/World.h"

#include <vector>

/// The roots of one trace, gathered with the world stopped.
struct StillRoots {
  using Word = stillpoint::gc::Word;
  using Slot = stillpoint::gc::Slot;
  using Extent = stillpoint::StackScan::Extent;

  /// Leaves out finalizers, and handles that do not pin. Extent::Changed may
  /// leave out roots that have not changed since the last gathering of that
  /// kind, after which they must all have been made old. Static data keeps only
  /// exposed objects, so such a gathering reads it only if it is told that some
  /// may be young, or if a cycle is marking.
  void gather(stillpoint::StoppedWorld &World, Extent Wanted,
              bool HasYoungExposures = false);
  /// Leaves no roots, for the caller to add some.
  void clear();

  /// These call Visit(Slot), which updates the slot before it returns.
  template <typename Visitor>
  void visitStack(size_t Index, Visitor Visit, bool Settle = false) const {
    stillpoint::StackScan(*Stacks[Index], Reach)
        .visitRoots(Adapter<Visitor>{Visit}, Settle);
  }
  template <typename Visitor> void visitAllButStacks(Visitor Visit) const {
    for (stillpoint::gc::SlotRange Run : Slots)
      for (Slot Root : Run)
        Visit(Root);
    for (const StillGlobal &Values : Described)
      Adapter<Visitor>{Visit}.object(Values.address, *Values.layout,
                                     Values.count);
  }
  template <typename Visitor> void visitAll(Visitor Visit) const {
    for (size_t I = 0; I < Stacks.size(); ++I)
      visitStack(I, Visit);
    visitAllButStacks(Visit);
  }

  Extent Reach = Extent::All;
  std::span<stillpoint::Stack *const> Stacks;
  stillpoint::OwnVector<stillpoint::gc::SlotRange> Slots;
  std::vector<StillGlobal> Described;
  /// Objects that must stay alive and still. One may come twice.
  stillpoint::OwnVector<stillpoint::gc::Object> Pinned;

  /// Those of them whose references native code may be writing now.
  stillpoint::OwnVector<stillpoint::gc::Object> Lent;
  /// Whether that goes for any memory at all.
  bool HasLoans = false;

  void pin(Word Ambiguous);

private:
  /// Null if the word refers to nothing that this trace needs to hear of.
  stillpoint::gc::Object findRelevant(Word Ambiguous) const;
  void pinAndExpose(Word Ambiguous);
  void gatherStacks(stillpoint::gc::CardScan &Cards);
  void gatherStaticData(stillpoint::StoppedWorld &World);

  template <typename Visitor> struct Adapter {
    [[gnu::always_inline]] void root(Word *Root) { Visit(Slot(Root)); }
    void object(void *Address, const StillLayout &Layout, uint64_t Count) {
      stillpoint::contract::forEachReferenceOfArray(
          Layout, stillpoint::gc::addressOf(Address), Count,
          [&](Word Root)
              __attribute__((always_inline)) { Visit(Slot::at(Root)); });
    }
    Visitor Visit;
  };
};

namespace stillpoint::gc {

using RootSet = StillRoots;

} // namespace stillpoint::gc

#endif
