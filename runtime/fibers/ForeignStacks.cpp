// Stacks that a language makes, and switches between, by itself.

#include "fibers/Context.h"
#include "threads/Thread.h"

#include <stillpoint/fibers.h>

using namespace stillpoint;

static Stack &unwrapStack(StillStack *Handle) {
  return *reinterpret_cast<Stack *>(Handle);
}

StillStack *still_stack_register(void *Low, uint64_t Bytes) {
  RuntimeScope Scope;
  if (!Low || Bytes <= Stack::ReservedBytes)
    fatal("still_stack_register: a stack needs an address and more than %zu "
          "bytes",
          static_cast<size_t>(Stack::ReservedBytes));
  auto Address = reinterpret_cast<uintptr_t>(Low);
  return reinterpret_cast<StillStack *>(new Stack({Address, Address + Bytes}));
}

void still_stack_unregister(StillStack *Handle) {
  RuntimeScope Scope;
  Stack &Target = unwrapStack(Handle);
  if (&Target == &Thread::current().stack())
    fatal("still_stack_unregister: the caller is on that stack");
  Target.abandonFrames();
  delete &Target;
}

StillStack *still_stack_current() {
  RuntimeScope Scope;
  return reinterpret_cast<StillStack *>(&Thread::current().stack());
}

/// Its frame lies below the registers that its caller has saved.
[[gnu::noinline]] static void swapTo(Stack &Next, void (*Swap)(void *, void *),
                                     void *From, void *To) {
  Thread &Self = Thread::current();
  Self.stack().setTop(__builtin_frame_address(0));
  Self.switchStack(Next);
  Swap(From, To);
}

void still_stack_switch(StillStack *Next, void (*Swap)(void *, void *),
                        void *From, void *To) {
  RuntimeScope Scope;
  // Swap may keep the registers of cooperative frames where nobody scans.
  __builtin_unwind_init();
  releaseArguments();
  swapTo(unwrapStack(Next), Swap, From, To);
}
