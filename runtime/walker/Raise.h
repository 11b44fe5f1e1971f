// Unwinding by the frametable. arch/Raise.S has the stubs.
#ifndef STILLPOINT_RUNTIME_WALKER_RAISE_H
#define STILLPOINT_RUNTIME_WALKER_RAISE_H

#include "walker/Cursor.h"

namespace stillpoint {

using RaiseState = walker::CallState<walker::CalleeSavedCount>;

#pragma GCC visibility push(hidden)
extern "C" {
/// Behind still_raise_stub. Changes \p Caller into the handler's state, or does
/// not return.
void still_on_raise(void *Exception, RaiseState *Caller);

[[noreturn]] void still_jump_to_handler(const RaiseState *Handler);
}
#pragma GCC visibility pop

namespace walker {

/// Steps \p At to a frame with a handler, and fills \p Handler with that
/// frame's state. \p Describe gives null where the search is to end.
template <typename DescribeFn>
[[gnu::always_inline]] inline bool findHandler(Cursor At, DescribeFn Describe,
                                               RaiseState &Handler) {
  while (const Descriptor *Frame = Describe(At)) {
    if (Frame->Handler != 0) {
      for (unsigned I = 0; I < CalleeSavedCount; ++I)
        Handler.Registers[I] = *At.home(I);
      Handler.ReturnAddress = Frame->Handler;
      Handler.StackPointer = At.stackPointer();
      return true;
    }
    // A recursion's frames then wait for no lookup.
    for (const uintptr_t Site = At.returnAddress(); At.returnAddress() == Site;)
      At.step(*Frame);
  }
  return false;
}

} // namespace walker
} // namespace stillpoint

#endif
