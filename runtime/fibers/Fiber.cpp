#include "fibers/Fiber.h"

#include "base/Assert.h"
#include "base/Options.h"

#include <utility>

namespace stillpoint {

static constinit thread_local Fiber *CurrentFiber = nullptr;

Fiber::Fiber(size_t StackBytes)
    : Memory(StackBytes ? StackBytes : options().FiberStack),
      Frames(Memory.bounds()), Own(Frames, start) {}

Fiber::~Fiber() {
  for (Fiber *Inner = Innermost; Inner != this; Inner = Inner->Outer) {
    Inner->Frames.abandonFrames();
    Inner->State.store(Status::Finished, std::memory_order_release);
  }
  Frames.abandonFrames();
}

// These three are not inlined, and use CurrentFiber only before they switch, so
// that its address is never kept over a move to another thread.
[[gnu::noinline]] Fiber *Fiber::current() { return CurrentFiber; }

[[gnu::noinline]] void Fiber::resume() {
  STILL_ASSERT(status() == Status::Suspended,
               "only a suspended fiber is resumed");
  State.store(Status::Running, std::memory_order_relaxed);
  Fiber *Next = std::exchange(Innermost, this);
  Outer = std::exchange(CurrentFiber, Next);
  Resumer.switchTo(Next->Own);
  State.store(Leaving, std::memory_order_release);
}

[[gnu::noinline]] void Fiber::leave(Status Next) {
  STILL_ASSERT(status() == Status::Running && CurrentFiber,
               "only a running fiber is left");
  Leaving = Next;
  Innermost = std::exchange(CurrentFiber, Outer);
  Innermost->Own.switchTo(Resumer);
}

void Fiber::start() noexcept {
  Fiber &Self = *current();
  Self.run();
  Self.leave(Status::Finished);
}

} // namespace stillpoint
