// Exceptions that unwind by the frametable.
#include "walker/Raise.h"
#include "exceptions/Backtrace.h"
#include "exceptions/Jumps.h"
#include "stacks/Segment.h"
#include "threads/Thread.h"

#include <stillpoint/threads.h>

#include <algorithm>
#include <csetjmp>

#ifdef _WIN32
#include <excpt.h>
#else
#include <unwind.h>
#endif

namespace stillpoint {
namespace {

struct CatchLink : Link {
  jmp_buf Target;
};

/// Steps \p At, no further than \p End, to a frame with a handler, and fills
/// \p Handler with that frame's state.
[[gnu::always_inline]] inline bool
findHandlerUpTo(walker::Cursor At, uintptr_t End, RaiseState &Handler) {
  return walker::findHandler(
      At,
      [End](const walker::Cursor &Next) {
        return Next.stackPointer() <= End ? &describeManaged(Next) : nullptr;
      },
      Handler);
}

std::atomic<void (*)(StillRef)> UncaughtHandler = nullptr;

/// still_run_on_stack's own, which only raises again on the outer stack.
bool passesOn(const Link &Catch, const Stack &On) {
  return !Catch.Previous && On.Outer;
}

bool hasHandler(const Stack &Suspended) {
  for (Link *L = Suspended.innermost(); L; L = L->Previous) {
    if (L->kind() == Link::Catch)
      return !passesOn(*L, Suspended) || hasHandler(*Suspended.Outer);
    walker::RegisterHomes Homes{};
    if (RaiseState Unused{};
        L->isExit() &&
        findHandlerUpTo(cursorAt(*L, Homes), segmentEnd(*L), Unused))
      return true;
  }
  return false;
}

/// Looks for a handler at \p First or beyond, across native frames. Those from
/// \p Origin on are listed if there is none.
[[noreturn, gnu::noinline]] void raiseFrom(Thread &Self, Link *First,
                                           Link *Origin) {
  for (Link *L = First; L; L = L->Previous) {
    if (L->kind() == Link::Catch) {
      if (passesOn(*L, Self.stack()) && !hasHandler(*Self.stack().Outer))
        break;
      Self.setLink(L);
      ShadowStack::dropFramesBelow(Self, L->address());
      Self.managed = 0;
#ifdef _WIN32
      // Without a frame, longjmp does not unwind.
      reinterpret_cast<_JUMP_BUFFER *>(static_cast<CatchLink *>(L)->Target)
          ->Frame = 0;
#endif
      longjmp(static_cast<CatchLink *>(L)->Target, 1);
    }
    if (!L->isExit())
      continue;
    walker::RegisterHomes Homes{};
    RaiseState Handler{};
    if (findHandlerUpTo(cursorAt(*L, Homes), segmentEnd(*L), Handler)) {
      for (Link *Left = First; Left != L; Left = Left->Previous)
        stopWatching(*Left);
      Self.setLink(L->Previous);
      Self.managed = 1;
      still_jump_to_handler(&Handler);
    }
  }
  Self.setLink(Origin);
  Self.managed = 0;
  // Once only, since the handler may itself raise.
  if (void (*Handler)(StillRef) = UncaughtHandler.exchange(nullptr))
    Handler(Self.exception);
  fatalWithBacktrace("uncaught exception");
}

[[noreturn, gnu::noinline]] void raiseBeyondEntry(Thread &Self,
                                                  const RaiseState &Caller) {
  SafepointState Wide{Caller.ReturnAddress, Caller.StackPointer, {}};
  std::ranges::copy(Caller.Registers, Wide.Registers.begin());
  StubExit Origin{{Self.link(), Link::Stub, 0}, &Wide};
  raiseFrom(Self, Self.link(), &Origin);
}

/// Neither is inline: the stack may have moved to another thread.
[[gnu::noinline]] void unlinkCatch(const Link &Catch) {
  Thread::current().setLink(Catch.Previous);
}
[[gnu::noinline]] void *caughtException() {
  return Thread::current().exception;
}

} // namespace

void still_on_raise(void *Exception, RaiseState *Caller) {
  Thread &Self = Thread::current();
  STILL_ASSERT(Self.isRunning() && Self.link(),
               "managed code raises, inside an entry");
  Self.exception = Exception;
  // Only the callee-saved registers matter.
  walker::RegisterHomes Homes; // NOLINT(*-member-init)
  if (!findHandlerUpTo({*Caller, Homes}, Self.link()->address(), *Caller))
      [[unlikely]]
    raiseBeyondEntry(Self, *Caller);
}

} // namespace stillpoint

using namespace stillpoint;

void still_raise(StillRef Exception) {
  Thread &Self = Thread::current();
  if (!Self.isRunning())
    Self.attachOrStart();
  Self.exception = Exception;
  raiseFrom(Self, Self.link(), Self.link());
}

void still_on_uncaught(void (*Handler)(StillRef)) {
  UncaughtHandler.store(Handler);
}

int still_try(void (*Body)(void *), void (*Handler)(StillRef, void *),
              void *Argument) {
  RuntimeScope Running;
  {
    struct Scope : CatchLink {
      ~Scope() { unlinkCatch(*this); }
    } Catch; // NOLINT(*-member-init)
    Catch.Previous = Thread::current().link();
    Catch.Bits = Link::Catch;
    Thread::current().setLink(&Catch);
    if (setjmp(Catch.Target) == 0) {
      Body(Argument);
      return 0;
    }
  }
  if (Handler)
    Handler(caughtException(), Argument);
  return 1;
}

// still_raise reads handlers from the frametable, and other exceptions pass.
#ifdef _WIN32
extern "C" EXCEPTION_DISPOSITION still_personality() {
  return ExceptionContinueSearch;
}
#else
extern "C" _Unwind_Reason_Code still_personality() {
  return _URC_CONTINUE_UNWIND;
}
#endif
