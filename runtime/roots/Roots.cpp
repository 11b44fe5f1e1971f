#include "roots/Roots.h"

#include "heap/Lookup.h"
#include "roots/Handles.h"

#include <stillpoint/native.h>

#include <map>
#include <unordered_map>

using namespace stillpoint;
using namespace stillpoint::gc;

namespace {

struct RegisteredRoots {
  struct Range {
    const StillLayout *Layout;
    uint64_t Count;
    bool IsAmbiguous;
  };

  LeafMutex Lock;
  std::map<void *, Range> Ranges;
  std::vector<std::pair<StillScanner, void *>> Scanners;
  /// How often each address is pinned. YoungPins has the pins made since the
  /// last minor collection, whose objects may still be young.
  std::unordered_map<Word, size_t> YoungPins;
  std::unordered_map<Word, size_t> OldPins;
};

RegisteredRoots &registeredRoots() {
  static auto *Only = new RegisteredRoots;
  return *Only;
}

template <typename Function> void changeRoots(Function Change) {
  RuntimeScope Running;
  std::scoped_lock Guard(registeredRoots().Lock);
  Change(registeredRoots());
}

void gatherRegistered(RootSet &Roots) {
  RegisteredRoots &Known = registeredRoots();
  for (const auto &[Address, Range] : Known.Ranges) {
    if (Range.IsAmbiguous)
      still_visit_ambiguous(&Roots, Address, Range.Count);
    else if (Range.Layout)
      Roots.Described.push_back({Address, nullptr, Range.Layout, Range.Count});
    else
      still_visit(&Roots, Address, Range.Count);
  }
  for (auto [Scanner, Context] : Known.Scanners)
    Scanner(&Roots, Context);

  if (Roots.Reach == RootSet::Extent::All)
    for (auto [Address, Count] : Known.OldPins)
      Roots.pin(Address);
  for (auto [Address, Count] : Known.YoungPins)
    Roots.pin(Address);
  if (Roots.Reach == RootSet::Extent::Changed && !Known.YoungPins.empty())
    for (auto [Address, Count] : std::exchange(Known.YoungPins, {}))
      Known.OldPins[Address] += Count;
}

} // namespace

void StillRoots::pin(Word Ambiguous) {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  // Finding an old object may mean parsing its block.
  if (Reach == Extent::Changed && !isYoung(H.kinds().ofReferent(Ambiguous)) &&
      !isYoung(H.kinds().ofReferent(H.Values.address(Value(Ambiguous)))))
    return;
  findAmbiguous(Ambiguous, [&](Object Obj) { Pinned.push_back(Obj); });
}

void StillRoots::gather(StoppedWorld &World, Extent Wanted) {
  STILL_ASSERT_STOPPED();
  Reach = Wanted;
  Slots.clear();
  Described.clear();
  Pinned.clear();
  Stacks = Reach == Extent::All ? Stack::all() : Stack::changed();
  for (Stack *Each : Stacks)
    StackScan(*Each, Reach).visitPins([&](Word Bits) { pin(Bits); });
  auto Add = [&](const StillGlobal &Values) { Described.push_back(Values); };
  visitGlobals(Add);
  // Another thread may have written to those of an idle one.
  if (programHasThreadLocals())
    for (Thread *Owner : World.threads())
      visitThreadLocals(*Owner, Add);
  theHandles().gatherPinning(*this);
  gatherRegistered(*this);
}

void still_visit(StillRoots *Roots, void *Slots, uint64_t Count) {
  STILL_ASSERT_STOPPED();
  Roots->Slots.push_back(SlotRange::counted(Slot::at(Slots), Count));
}

void still_visit_ambiguous(StillRoots *Roots, const void *Words,
                           uint64_t Count) {
  for (uint64_t I = 0; I < Count; ++I)
    Roots->pin(loadRacing(static_cast<const Word *>(Words) + I));
}

int still_visiting_young(const StillRoots *Roots) {
  return Roots->Reach == RootSet::Extent::Changed;
}

void still_add_roots(void *Address, const StillLayout *Layout, uint64_t Count) {
  changeRoots([&](RegisteredRoots &Known) {
    Known.Ranges[Address] = {Layout, Count, false};
  });
}

void still_add_ambiguous_roots(void *Address, uint64_t Count) {
  changeRoots([&](RegisteredRoots &Known) {
    Known.Ranges[Address] = {nullptr, Count, true};
  });
}

void still_remove_roots(void *Address) {
  changeRoots([&](RegisteredRoots &Known) {
    if (Known.Ranges.erase(Address) == 0)
      fatal("still_remove_roots: no roots were added at %p", Address);
  });
}

void still_add_scanner(StillScanner Scanner, void *Context) {
  changeRoots([&](RegisteredRoots &Known) {
    Known.Scanners.emplace_back(Scanner, Context);
  });
}

void still_remove_scanner(StillScanner Scanner, void *Context) {
  changeRoots([&](RegisteredRoots &Known) {
    std::erase(Known.Scanners, std::pair(Scanner, Context));
  });
}

void *still_pin(StillRef Reference) {
  Word Address = 0;
  changeRoots([&](RegisteredRoots &Known) {
    const Word Decoded = theHeap().Values.address(Value::of(Reference));
    Address = Decoded != 0 ? Decoded : addressOf(Reference);
    ++Known.YoungPins[Address];
  });
  return wordAt(Address);
}

void still_unpin(void *Pinned) {
  changeRoots([&](RegisteredRoots &Known) {
    for (auto *Pins : {&Known.YoungPins, &Known.OldPins})
      if (auto Found = Pins->find(addressOf(Pinned)); Found != Pins->end()) {
        if (--Found->second == 0)
          Pins->erase(Found);
        return;
      }
    fatal("still_unpin: %p is not pinned", Pinned);
  });
}
