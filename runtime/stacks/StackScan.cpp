#include "stacks/StackScan.h"

#include "modules/Modules.h"

namespace stillpoint {
namespace {

using PinFn = FunctionRef<void(uintptr_t)>;

/// Reads words that the program may never have written, or that belong to a
/// frame which is blocked in the system.
[[gnu::no_sanitize("thread", "address")]] void
pinWords(uintptr_t Low, uintptr_t High, PinFn Pin) {
  for (; Low < High; Low += sizeof(uintptr_t))
    Pin(*walker::slotAt(Low));
}

struct AmbiguousOnly {
  void root(uintptr_t * /*Slot*/) {}
  void object(void * /*Address*/, const StillLayout & /*Layout*/,
              uint64_t /*Count*/) {}
  void ambiguous(const uintptr_t *Words, uint64_t Count) const {
    pinWords(reinterpret_cast<uintptr_t>(Words),
             reinterpret_cast<uintptr_t>(Words + Count), Pin);
  }
  PinFn Pin;
};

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

void StackScan::visitPins(PinFn Pin) {
  Target.IsCooperative = false;
  Link *YoungerExit = nullptr;
  for (Link *L = Target.Innermost; L; L = L->Previous) {
    STILL_ASSERT(L->kind() != Link::EntryFromWait,
                 "an entry made during a wait is never linked");
    if (opensCooperativeFrames(*L)) {
      Target.IsCooperative = true;
      if (YoungerExit)
        pinAboveCallback(*YoungerExit, *L, Pin);
      else
        pinWords(Target.Top, L->address(), Pin);
    }
    if (!L->isExit())
      continue;
    YoungerExit = L;
    if (L->kind() != Link::Stub)
      for (uintptr_t Word : static_cast<ThunkExit *>(L)->pins())
        Pin(Word);
  }
  for (uintptr_t Word : Target.keptResults(Target.Innermost))
    Pin(Word);
  if (programHasAmbiguousFrames())
    visitAmbiguousObjects(Pin);
}

void StackScan::visitAmbiguousObjects(PinFn Pin) {
  AmbiguousOnly Visit{Pin};
  if (ShadowStack::isInUse()) {
    Target.Shadow.visit(Visit);
    return;
  }
  uintptr_t SkippedFrom =
      walk(Visit, /*LeaveMarks=*/false,
           [&](const walker::Cursor &At, const walker::Descriptor &Frame) {
             walker::visitObjects(*Frame.Rest, At.bases(), Visit);
           });
  for (const Stack::ObjectFrame &Frame : framesFrom(SkippedFrom))
    walker::visitObjects(*Frame.Frame, Frame.Bases, Visit);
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
