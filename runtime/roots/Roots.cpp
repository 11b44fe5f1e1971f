#include "roots/Roots.h"

#include "barrier/Mutator.h"
#include "base/CardTable.h"
#include "heap/CycleStage.h"
#include "heap/Exposure.h"
#include "heap/ForeignWords.h"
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

    uint64_t bytes() const {
      return Count * (Layout ? Layout->size : WordBytes);
    }
  };

  LeafMutex Lock;
  std::map<void *, Range> Ranges;
  std::vector<std::pair<StillScanner, void *>> Scanners;
  std::pmr::unsynchronized_pool_resource PinMemory{cardResource()};
  /// How often each address is pinned. YoungPins has the pins made since the
  /// last minor collection, whose objects may still be young.
  std::pmr::unordered_map<Word, size_t> YoungPins{&PinMemory};
  std::pmr::unordered_map<Word, size_t> OldPins{&PinMemory};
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

void addRange(void *Address, RegisteredRoots::Range Added) {
  changeRoots([&](RegisteredRoots &Known) {
    Known.Ranges[Address] = Added;
    CardTable::get().addRoots(addressOf(Address),
                              addressOf(Address) + Added.bytes());
    makeFramesAmbiguous();
  });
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
    for (auto [Address, Count] : std::exchange(
             Known.YoungPins, decltype(Known.YoungPins)(&Known.PinMemory)))
      Known.OldPins[Address] += Count;
}

} // namespace

Object StillRoots::findRelevant(Word Ambiguous) const {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  const Word Address = H.Values.ambiguousAddress(Ambiguous);
  const Word *Inside = owningWord(Address);
  const BlockKind Kind = H.kinds().at(Inside);
  // Finding an old object may mean parsing its block.
  if (Reach == Extent::Changed && !isInNursery(Inside, Kind) &&
      !(isOld(Kind) && isMarking() && !H.Marks.test(bitOf(Inside))))
    return {};
  return findObject(Address);
}

void StillRoots::pin(Word Ambiguous) {
  if (const Object Obj = findRelevant(Ambiguous);
      Obj && (Pinned.empty() || Pinned.back() != Obj))
    Pinned.push_back(Obj);
}

void StillRoots::pinAndExpose(Word Ambiguous) {
  if (const Object Obj = findRelevant(Ambiguous)) {
    expose(Obj.start());
    Pinned.push_back(Obj);
  }
}

void StillRoots::clear() {
  Stacks = {};
  Slots.clear();
  Described.clear();
  Pinned.clear();
  Lent.clear();
  HasLoans = false;
}

void StillRoots::gatherStacks(CardScan &Cards) {
  auto Pin = [&](Word Bits) { pin(Bits); };
  auto NoteLoan = [&](Word Pointer) {
    HasLoans = true;
    if (!mayBeHeapAddress(Pointer))
      Cards.noteLoan(Pointer);
    else if (const Object Obj = findAmbiguous(Pointer);
             Obj && mayHoldAddresses(Obj.header()))
      Lent.push_back(Obj);
  };
  auto Cover = [&](Word Begin, Word End) { Cards.cover(Places{Begin, End}); };
  Stacks = Reach == Extent::All ? Stack::all() : Stack::changed();
  for (Stack *Each : Stacks) {
    StackScan(*Each, Reach).visitPins({Pin, NoteLoan, Cover});
    Cards.noteStack(Each->bounds());
  }
}

// Libraries keep what they were given in such memory, as strtok does its line.
// Whatever they were given to keep is exposed, so other words there are stale.
void StillRoots::gatherStaticData(StoppedWorld &World) {
  auto PinIfExposed = [&](Word Bits) {
    const Word *Inside = owningWord(theHeap().Values.ambiguousAddress(Bits));
    if (theHeap().kinds().at(Inside) == BlockKind::Free ||
        !mayBeExposed(Inside))
      return;
    if (const Object Obj = findRelevant(Bits);
        Obj && isExposed(Obj, objectWords(Obj)))
      Pinned.push_back(Obj);
  };
  os::forEachStaticRange([&](Word Begin, Word End) {
    forEachHeapAddress(Begin, End,
                       [&](Word /*At*/, Word Bits) { PinIfExposed(Bits); });
  });
  // An idle thread's storage holds only what earlier pauses have seen it given.
  for (Thread *Owner : World.threads())
    if (Mutator &State = *Owner->mutator();
        Reach == Extent::All ||
        std::exchange(State.StorageMayHaveChanged, false))
      os::forEachThreadRange(State.Storage, [&](Word Begin, Word End) {
        forEachForeignAddress({Begin, End}, PinIfExposed);
      });
}

void StillRoots::gather(StoppedWorld &World, Extent Wanted,
                        bool HasYoungExposures) {
  STILL_ASSERT_STOPPED();
  clear();
  Reach = Wanted;
  CardTable &Table = CardTable::get();
  CardScan Cards(Reach == Extent::All ? Table.allMarked() : Table.takeDirty());

  auto Add = [&](const StillGlobal &Values) { Described.push_back(Values); };
  visitGlobals(Add);
  // Another thread may have written to those of an idle one.
  if (programHasThreadLocals())
    for (Thread *Owner : World.threads())
      Owner->threadLocals().visit(Add);
  theHandles().gatherPinning(*this);
  gatherRegistered(*this);

  std::erase_if(Described, [&](const StillGlobal &Values) {
    const Word Begin = addressOf(Values.address);
    if (!Values.layout) {
      forEachHeapAddress(Begin, Begin + bytesOf(Values),
                         [&](Word /*At*/, Word Bits) { pinAndExpose(Bits); });
      return true;
    }
    contract::forEachAmbiguousWord(
        *Values.layout, Begin, Values.count,
        [&](Word At) { pinAndExpose(loadRacing(wordAt(At))); });
    if (!Cards.empty())
      Cards.cover(Values);
    return false;
  });
  for (SlotRange Run : Slots)
    Cards.cover(placesOf(Run));

  const bool FramesWereAmbiguous = programHasAmbiguousFrames();
  gatherStacks(Cards);
  Cards.finish(Reach == Extent::Changed, [&](Word Bits, bool Exposes) {
    if (!isSwitchedOff("cards"))
      Exposes ? pinAndExpose(Bits) : pin(Bits);
  });
  // This is the first word to have turned up beside a root, on the same card.
  if (programHasAmbiguousFrames() && !FramesWereAmbiguous)
    gatherStacks(Cards);

  if (anyExposed() && !isSwitchedOff("static_data") &&
      (Reach == Extent::All || HasYoungExposures || isMarking()))
    gatherStaticData(World);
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
  addRange(Address, {Layout, Count, /*IsAmbiguous=*/false});
}

void still_add_ambiguous_roots(void *Address, uint64_t Count) {
  addRange(Address, {nullptr, Count, /*IsAmbiguous=*/true});
}

void still_remove_roots(void *Address) {
  changeRoots([&](RegisteredRoots &Known) {
    const auto Removed = Known.Ranges.extract(Address);
    if (!Removed)
      fatal("still_remove_roots: no roots were added at %p", Address);
    const Word End = addressOf(Address) + Removed.mapped().bytes();
    CardTable::get().removeRoots(addressOf(Address), End);
    CardTable::get().forget(addressOf(Address), End);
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
