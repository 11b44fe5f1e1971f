// The ways between managed code and everything else: see contract.h.
#include "exceptions/Jumps.h"
#include "exceptions/Overflow.h"
#include "threads/Thread.h"

#include <stillpoint/threads.h>

#include <utility>

namespace stillpoint {
namespace {

/// The thread's innermost link for as long as it lives.
class ScopedLink {
public:
  ScopedLink(Link &Added, Link::Kind Kind) : Added(Added) {
    Thread &Self = Thread::current();
    Added.Previous = Self.link();
    Added.Bits = Kind;
    Self.setLink(&Added);
    WasManaged = std::exchange(Self.managed, 0);
  }
  /// Not inline: the stack may have moved to another thread.
  [[gnu::noinline]] ~ScopedLink() {
    Thread::current().setLink(Added.Previous);
    Thread::current().managed = WasManaged;
  }
  ScopedLink(const ScopedLink &) = delete;
  ScopedLink &operator=(const ScopedLink &) = delete;

private:
  Link &Added;
  uintptr_t WasManaged;
};

void callOut(const Link &Exit) {
  if (Exit.kind() == Link::Native)
    Thread::current().stopRunning();
}

bool lendsPins(const ThunkExit &Exit) {
  return (Exit.KeptMask | Exit.WrittenMask) != 0;
}

/// Apart, so that other calls save no registers for it.
[[gnu::noinline]] void prepareAndCallOut(ThunkExit &Exit) {
  if (needsWatching(Exit.Previous))
    startWatching(*static_cast<EntryLink *>(Exit.Previous));
  if (lendsPins(Exit))
    lendPins(Exit);
  callOut(Exit);
}

} // namespace
} // namespace stillpoint

using namespace stillpoint;

// The stubs in arch/ call these, which no program does.
#pragma GCC visibility push(hidden)
extern "C" {

void still_on_refill(uint64_t Bytes, SafepointState *Caller) {
  Thread &Self = Thread::current();
  os::ErrorGuard Errors;
  StubExit Exit{{}, Caller};
  ScopedLink Scope(Exit, Link::Stub);
  Self.safepoint();
  if (Self.cursor + Bytes > Self.allocationLimit())
    refillMutator(Self, Bytes);
  STILL_ASSERT(Self.cursor + Bytes <= Self.allocationLimit(),
               "a refill leaves room for what was asked");
}

void still_on_poll(uint64_t /*Unused*/, SafepointState *Caller) {
  Thread &Self = Thread::current();
  if (Self.isWaiting())
    return;
  StubExit Exit{{}, Caller};
  ScopedLink Scope(Exit, Link::Stub);
  checkForOverflow(Self, Caller->StackPointer);
  Self.safepoint();
  Self.answerPollRequest();
}

void still_on_log(void *Slot, void *Value) { logStore(Slot, Value); }
void still_on_log_word(void *Slot) { logUntypedStore(Slot); }
void still_on_card(void *Slot) { markCard(Slot); }
void still_on_expose(uint64_t Address) { exposeWord(Address); }

} // extern "C"
#pragma GCC visibility pop

void still_enter_native(StillTransition *Transition, void *FramePointer,
                        uint32_t Kind) {
  Thread &Self = Thread::current();
  auto &Exit = *reinterpret_cast<ThunkExit *>(Transition);
  STILL_ASSERT(Kind < Link::Stub, "a thunk's kind is a StillCallKind");
  Exit.Previous = Self.link();
  Exit.Bits = Kind;
  Exit.ReturnAddress = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  Exit.FramePointer = reinterpret_cast<uintptr_t>(FramePointer);
  Self.setLink(&Exit);
  Self.managed = 0;
  if (needsWatching(Exit.Previous) || lendsPins(Exit)) [[unlikely]]
    return prepareAndCallOut(Exit);
  callOut(Exit);
}

void still_leave_native(StillTransition *Transition) {
  Thread &Self = Thread::current();
  auto &Exit = *reinterpret_cast<ThunkExit *>(Transition);
  if (Exit.kind() == Link::Native)
    Self.startRunning();
  STILL_ASSERT(Exit.isExit() && Self.isRunning(),
               "only a running thread goes back to managed code");
  Self.setLink(Exit.Previous);
  Self.managed = 1;
}

void still_enter_managed(StillEntry *Record) {
  Thread &Self = Thread::current();
  auto &Entry = *reinterpret_cast<Link *>(Record);
  if (Self.isWaiting()) [[unlikely]] {
    Entry.Bits = Link::EntryFromWait;
  } else {
    Entry.Bits = Link::EntryFromRunning | Link::Unwatched;
    if (!Self.isRunning()) {
      Entry.Bits = Link::EntryFromNative | Link::Unwatched;
      Self.attachOrStart();
    }
    Entry.Previous = Self.link();
    Self.setLink(&Entry);
  }
  Self.managed = 1;
}

void still_leave_managed(StillEntry *Record) {
  Thread &Self = Thread::current();
  auto &Entry = *reinterpret_cast<Link *>(Record);
  if (Entry.kind() == Link::EntryFromWait) [[unlikely]] {
    Self.managed = 0;
    return;
  }
  STILL_ASSERT(Self.link() == &Entry, "links are left youngest first");
  stopWatching(Entry);
  Self.leaveEntry(Entry);
}

void still_keep_result(StillEntry *Record, void *Reference) {
  auto &Entry = *reinterpret_cast<Link *>(Record);
  // Code that stays running looks after its own references.
  if (!Reference || Entry.kind() != Link::EntryFromNative)
    return;
  const auto Word = reinterpret_cast<uintptr_t>(Reference);
  exposeWord(Word);
  Thread::current().stack().keepResult(Entry.Previous, Word);
}

void still_run_cooperative(void (*Body)(void *), void *Argument) {
  RuntimeScope Running;
  Link Marker{};
  ScopedLink Scope(Marker, Link::CooperativeScope);
  Body(Argument);
}

void still_run_blocking(void (*Body)(void *), void *Argument) {
  RuntimeScope Running;
  Thread::current().blocking([&] { Body(Argument); });
}

void still_safepoint() {
  RuntimeScope Running;
  Thread::current().safepoint();
  Thread::current().answerPollRequest();
}
