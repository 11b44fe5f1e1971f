#include "stacks/StackScan.h"

#include "base/HeapRange.h"
#include "base/Options.h"
#include "modules/Modules.h"

#include <stillpoint/abi/Layout.h>

namespace stillpoint {
namespace {

using PinFn = FunctionRef<void(uintptr_t)>;

void pinWords(uintptr_t Low, uintptr_t High, PinFn Pin) {
  forEachHeapAddress(Low, High,
                     [&](uintptr_t /*At*/, uintptr_t Word) { Pin(Word); });
}

/// Lists the slots that hold heap addresses and that the tables describe.
struct SlotLister {
  void root(uintptr_t *Slot) const {
    const auto At = reinterpret_cast<uintptr_t>(Slot);
    forEachHeapAddress(At, At + sizeof(At),
                       [&](uintptr_t, uintptr_t) { Listed.push_back(At); });
  }
  void derived(uintptr_t *Slot) const { root(Slot); }
  void object(void *Address, const StillLayout &Layout, uint64_t Count) const {
    contract::forEachReferenceOfArray(
        Layout, reinterpret_cast<uintptr_t>(Address), Count,
        [&](uint64_t At) { root(walker::slotAt(At)); });
  }
  void ambiguous(const uintptr_t * /*Words*/, uint64_t /*Count*/) const {}

  std::vector<uintptr_t> &Listed;
};

/// Deals with the stack objects of a frame that a watermark hides.
struct HiddenObjects {
  void root(uintptr_t *Slot) const {
    const auto At = reinterpret_cast<uintptr_t>(Slot);
    forEachHeapAddress(At, At + sizeof(At), [&](uintptr_t, uintptr_t) {
      Visit.Cover(At, At + sizeof(At));
    });
  }
  void object(void *Address, const StillLayout &Layout, uint64_t Count) const {
    const auto Begin = reinterpret_cast<uintptr_t>(Address);
    contract::forEachReferenceOfArray(
        Layout, Begin, Count, [&](uint64_t At) { root(walker::slotAt(At)); });
    contract::forEachAmbiguousWord(Layout, Begin, Count, [&](uint64_t At) {
      ambiguous(walker::slotAt(At), 1);
    });
  }
  void ambiguous(const uintptr_t *Words, uint64_t Count) const {
    pinWords(reinterpret_cast<uintptr_t>(Words),
             reinterpret_cast<uintptr_t>(Words + Count), Visit.Pin);
  }

  const StackScan::PinVisitor &Visit;
};

/// Where the frame of an exit's thunk or stub keeps its caller's registers, at
/// the lowest.
uintptr_t lowestAddressOf(const Link &Exit) {
  return Exit.kind() == Link::Stub
             ? reinterpret_cast<uintptr_t>(
                   static_cast<const StubExit &>(Exit).Caller)
             : Exit.address() + sizeof(ThunkExit);
}

bool opensCooperativeFrames(const Link &L) {
  return L.kind() == Link::Cooperative || L.kind() == Link::CooperativeScope;
}

/// Pins what the native frames between \p Younger and \p Older point to. Their
/// callee-saved registers are wherever the managed frames between put them.
void pinAboveCallback(Link &Younger, const Link &Older, PinFn Pin) {
  walker::RegisterHomes Homes{};
  walker::Cursor At = cursorAt(Younger, Homes);
  while (At.stackPointer() <= segmentEnd(Younger))
    At.step(describeManaged(At));
  for (unsigned I = 0; I < walker::CalleeSavedCount; ++I)
    if (const uintptr_t *Home = At.home(I))
      Pin(*Home);
  pinWords(At.stackPointer(), Older.address(), Pin);
}

} // namespace

void reportUndescribedFrame(uintptr_t ReturnAddress) {
  std::string Place;
  if (std::optional<os::CodeOrigin> Origin = os::codeOrigin(ReturnAddress))
    Place = " in " + Origin->File;
  fatal("no frametable describes the call that returns to %p%s; it may be a "
        "leaf call that ran managed code, or a managed signal handler",
        reinterpret_cast<void *>(ReturnAddress), Place.c_str());
}

void StackScan::visitPins(const PinVisitor &Visit) {
  const PinFn Pin = Visit.Pin;
  Target.IsWrittenNatively = false;
  Link *YoungerExit = nullptr;
  for (Link *L = Target.Innermost; L; L = L->Previous) {
    STILL_ASSERT(L->kind() != Link::EntryFromWait,
                 "an entry made during a wait is never linked");
    const bool HasLoan = L->Bits & Link::HasLoan;
    Target.IsWrittenNatively |= HasLoan || opensCooperativeFrames(*L);
    // Frames that are waiting for a callback can be read, cooperative or not.
    if (YoungerExit && (HasLoan || opensCooperativeFrames(*L)))
      pinAboveCallback(*YoungerExit, *L, Pin);
    else if (opensCooperativeFrames(*L))
      pinWords(Target.Top, L->address(), Pin);
    if (!L->isExit())
      continue;
    YoungerExit = L;
    if (L->kind() == Link::Stub)
      continue;
    const auto &Exit = *static_cast<ThunkExit *>(L);
    for (size_t I = 0; I < Exit.PinCount; ++I) {
      Pin(Exit.pins()[I]);
      if (HasLoan && Exit.isWritten(I))
        Visit.Lent(Exit.pins()[I]);
    }
    if (HasLoan)
      for (size_t I = Exit.LentBegin; I < Exit.LentEnd; ++I)
        Pin(Target.Lent[I]);
  }
  for (uintptr_t Word : Target.keptResults(Target.Innermost))
    Pin(Word);
  if (programHasAmbiguousFrames() && !isSwitchedOff("frames"))
    visitAmbiguousFrames(Visit);

  // Below a native call there may be frames that a callback has stored into.
  const os::StackBounds Bounds = Target.bounds();
  if (const Link *Youngest = Target.Innermost;
      Youngest && Youngest->kind() != Link::Native &&
      Bounds.Low <= Youngest->address() && Youngest->address() < Bounds.High)
    Visit.Cover(Bounds.Low, Youngest->address());
}

// Every register of a managed frame is saved in a younger frame, or by the
// thunk or stub of an exit, so the words of those frames include the registers.
void StackScan::visitAmbiguousFrames(const PinVisitor &Visit) {
  std::vector<uintptr_t> Listed;
  SlotLister Lister{Listed};
  std::vector<std::pair<uintptr_t, uintptr_t>> Segments;
  const uintptr_t SkippedFrom = walk(
      Lister, /*LeaveMarks=*/false,
      [&](const walker::Cursor &At, const walker::Descriptor &Frame) {
        walker::visitObjects(*Frame.Rest, At.bases(), Lister);
      },
      [&](const Link &Exit, uintptr_t End) {
        Segments.emplace_back(lowestAddressOf(Exit), End);
      });
  Target.Shadow.visit(Lister);
  std::ranges::sort(Listed);

  for (auto [Begin, End] : Segments) {
    auto Next = std::ranges::lower_bound(Listed, Begin);
    forEachHeapAddress(Begin, End, [&](uintptr_t At, uintptr_t Word) {
      while (Next != Listed.end() && *Next < At)
        ++Next;
      if (Next == Listed.end() || *Next != At)
        Visit.Pin(Word);
    });
    Visit.Cover(Begin, End);
  }

  HiddenObjects Hidden{Visit};
  for (const Stack::ObjectFrame &Frame : framesFrom(SkippedFrom))
    walker::visitObjects(*Frame.Frame, Frame.Bases, Hidden);
}

std::span<const Stack::ObjectFrame>
StackScan::framesFrom(uintptr_t StackPointer) const {
  auto End = std::ranges::partition_point(
      Target.ObjectFrames, [&](const Stack::ObjectFrame &Frame) {
        return Frame.stackPointer() >= StackPointer;
      });
  return {Target.ObjectFrames.begin(), End};
}

void StackScan::settle(size_t Unchanged,
                       const std::vector<Stack::ObjectFrame> &Found) {
  Target.ObjectFrames.resize(Unchanged);
  Target.ObjectFrames.insert(Target.ObjectFrames.end(), Found.rbegin(),
                             Found.rend());
  STILL_ASSERT(std::ranges::is_sorted(Target.ObjectFrames, std::greater(),
                                      &Stack::ObjectFrame::stackPointer),
               "a stack's frames with objects are remembered oldest first");
  Target.Changed = false;
}

} // namespace stillpoint
