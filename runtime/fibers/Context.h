// Moving the calling thread from one stack to another.
#ifndef STILLPOINT_RUNTIME_FIBERS_CONTEXT_H
#define STILLPOINT_RUNTIME_FIBERS_CONTEXT_H

#include "stacks/Stack.h"

namespace stillpoint {

/// A point where execution has been left, and can go on once.
class Context {
public:
  /// To be filled in by switchTo.
  Context() = default;
  /// Goes on by calling \p Start, which never returns, on an empty \p Fresh.
  Context(Stack &Fresh, void (*Start)());
  ~Context();
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;

  /// Leaves the running thread's stack here and goes on at \p Next. No
  /// safepoint lies between the two. May return on another thread.
  void switchTo(Context &Next);

private:
  struct Handover;
  static void begin(Handover *Arrival);

  void *StackPointer = nullptr;
  Stack *Frames = nullptr;
  void (*Start)() = nullptr;
  /// ThreadSanitizer's name for the stack, and the one that this object made.
  [[maybe_unused]] void *Sanitizer = nullptr;
  [[maybe_unused]] void *OwnedSanitizer = nullptr;
};

/// Lets the collector move the arguments of the runtime function that is under
/// way, which must not use them again. Every collection has to look at a stack
/// with pins, however long it has been suspended.
void releaseArguments();

} // namespace stillpoint

#endif
