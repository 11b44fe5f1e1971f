// Everything outside the heap that refers into it.
#ifndef STILLPOINT_RUNTIME_ROOTS_ROOTS_H
#define STILLPOINT_RUNTIME_ROOTS_ROOTS_H

#include "heap/Object.h"
#include "stacks/StackScan.h"
#include "threads/World.h"

#include <vector>

/// The roots of one trace, gathered with the world stopped.
struct StillRoots {
  using Word = stillpoint::heap::Word;
  using Extent = stillpoint::StackScan::Extent;

  /// Leaves out finalizers, and handles that do not pin. Extent::Changed may
  /// leave out roots that have not changed since the last gathering of that
  /// kind, after which they must all have been made old.
  void gather(stillpoint::StoppedWorld &World, Extent Wanted);

  /// These call Visit(Word *Slot), which updates the slot before it returns.
  template <typename Visitor>
  void visitStack(size_t Index, Visitor Visit, bool Settle = false) const {
    stillpoint::StackScan(*Stacks[Index], Reach)
        .visitRoots(Adapter<Visitor>{Visit}, Settle);
  }
  template <typename Visitor> void visitAllButStacks(Visitor Visit) const {
    for (std::span<Word> Run : Slots)
      for (Word &Slot : Run)
        Visit(&Slot);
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
  std::vector<std::span<Word>> Slots;
  std::vector<StillGlobal> Described;
  /// Objects that must stay alive and still. One may come twice.
  std::vector<Word *> Pinned;

  void pin(Word Ambiguous);

private:
  template <typename Visitor> struct Adapter {
    [[gnu::always_inline]] void root(Word *Slot) { Visit(Slot); }
    void object(void *Address, const StillLayout &Layout, uint64_t Count) {
      for (Word At = stillpoint::heap::addressOf(Address); Count != 0;
           --Count, At += Layout.size)
        stillpoint::heap::forEachSlotOfValue(At, Layout, Visit);
    }
    Visitor Visit;
  };
};

namespace stillpoint::heap {

using RootSet = StillRoots;

} // namespace stillpoint::heap

#endif
