#include "exceptions/Jumps.h"

#include "threads/Thread.h"

#ifdef _WIN32
#include <windows.h>
#endif

namespace stillpoint {
namespace {

/// Drops the links of the frames below \p StackPointer, and returns the
/// youngest link that says what kind of code is there.
Link *leaveLinksBelow(Thread &Self, uintptr_t StackPointer) {
  os::StackBounds Bounds = Self.stack().bounds();
  if (Self.stack().Outer &&
      (StackPointer < Bounds.Low || StackPointer > Bounds.High))
    fatal("longjmp cannot leave still_run_on_stack; raise or throw instead");
  if (!Self.isRunning())
    Self.startRunning();
  Link *Youngest = Self.link();
  while (Youngest && Youngest->address() < StackPointer)
    Youngest = Youngest->Previous;
  Self.setLink(Youngest);
  ShadowStack::dropFramesBelow(Self, StackPointer);
  while (Youngest && Youngest->kind() == Link::Catch)
    Youngest = Youngest->Previous;
  return Youngest;
}

void leaveSkippedEntry(void *Skipped) {
  Thread &Self = Thread::current();
  const auto &Entry = *static_cast<Link *>(Skipped);
  // A jump that was announced has dropped it already.
  if (!Self.link() || Self.link()->address() > Entry.address())
    return;
  if (!Self.isRunning())
    Self.startRunning();
  ShadowStack::dropFramesBelow(Self, Entry.address());
  Self.leaveEntry(Entry);
}

} // namespace

void startWatching(EntryLink &Entry) {
  STILL_ASSERT(Entry.isEntry() && needsWatching(&Entry),
               "an entry is watched once");
  Entry.Bits ^= Link::Unwatched | Link::Watched;
  os::beginJumpWatch(Entry.Watch, leaveSkippedEntry, &Entry);
}

} // namespace stillpoint

using namespace stillpoint;

void still_before_longjmp(void *JumpBuffer) {
  Thread &Self = Thread::current();
  Link *Target = leaveLinksBelow(Self, os::jumpTarget(JumpBuffer));
  Link::Kind Kind = Target ? Target->kind() : Link::Native;
  Self.managed = Target && Target->isEntry();
  if (Kind == Link::Native || Kind == Link::BlockingScope)
    Self.stopRunning();
}

void still_after_longjmp(void *StackPointer) {
  Thread &Self = Thread::current();
  leaveLinksBelow(Self, reinterpret_cast<uintptr_t>(StackPointer));
  Self.managed = 1;
}

#ifdef _WIN32
extern "C" {
EXCEPTION_DISPOSITION __gcc_personality_seh0(EXCEPTION_RECORD *, void *,
                                             CONTEXT *, DISPATCHER_CONTEXT *);

EXCEPTION_DISPOSITION still_glue_personality(EXCEPTION_RECORD *Record,
                                             void *Frame, CONTEXT *Registers,
                                             DISPATCHER_CONTEXT *Dispatcher) {
  if (Record->ExceptionCode != STATUS_LONGJUMP)
    return __gcc_personality_seh0(Record, Frame, Registers, Dispatcher);
  still_before_longjmp(
      reinterpret_cast<void *>(Record->ExceptionInformation[0]));
  return ExceptionContinueSearch;
}
}
#endif
