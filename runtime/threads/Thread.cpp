#include "threads/Thread.h"

#include "base/DeadStack.h"
#include "threads/World.h"

#include <utility>

namespace stillpoint {
namespace {

void storeShared(uintptr_t &Word, uintptr_t Value) {
  std::atomic_ref(Word).store(Value, std::memory_order_relaxed);
}

/// Pins a start routine's result for whoever joins the thread, as if all start
/// routines were callbacks of one native call. Under a WorldLock.
void keepThreadResults(std::span<const uintptr_t> Results) {
  if (Results.empty())
    return;
  static auto *Orphans = new Stack({});
  Orphans->keepResult(nullptr, Results.back());
  Orphans->markChanged();
}

} // namespace

constinit thread_local Thread ThisThread{};

void Thread::attach() {
  STILL_ASSERT(this == &current() && !isAttached(),
               "a thread attaches itself, once");
  os::ErrorGuard Errors;
  startRuntime();
  os::atThreadExit(onExit, this);
  Id = os::threadId();
  const os::StackBounds Bounds = os::threadStack();
  {
    WorldLock Lock;
    Owned = new Resources(Bounds);
    Current = &Owned->Own;
    tail_arguments = Owned->TailArguments.data();
    State.store(Status::Running, std::memory_order_relaxed);
    enlist();
    Allocator = attachMutator(*this);
    publishLimits();
  }
  Owned->Locals.update();
}

void Thread::onExit(void *Self) {
  auto &Leaving = *static_cast<Thread *>(Self);
  // pthread_exit skips the cleanups of frames that have no unwind tables.
  if (!Leaving.isRunning())
    Leaving.startRunning();
  Leaving.setLink(nullptr);
  Leaving.managed = 0;
  {
    WorldLock Lock;
    keepThreadResults(Leaving.Owned->Own.keptResults(nullptr));
    Leaving.release();
  }
  // The C library gives this stack, as it is, to a later thread.
  clearDeadStack();
}

void Thread::release() {
  STILL_ASSERT(isWorldHeld(), "threads come and go with the gate closed");
  detachMutator(*this);
  delist();
  // These are left by a thread that a fork has lost.
  while (Current->Outer)
    delete std::exchange(Current, Current->Outer);
  if (Current != &Owned->Own)
    Current->abandonFrames();
  os::removeFaultStack(Owned->FaultStack);
  delete Owned;
  Owned = nullptr;
  Current = nullptr;
  Allocator = nullptr;
  cursor = limit = stack_limit = AllocationLimit = 0;
  State.store(Status::Detached, std::memory_order_relaxed);
}

void Thread::setAllocationLimit(uintptr_t Limit) {
  STILL_ASSERT(this == &current() || isWorldHeld(),
               "another thread's buffer changes only with the gate closed");
  AllocationLimit = Limit;
  // Any other thread publishes its own when it resumes.
  if (this == &current())
    publishLimits();
}

void Thread::publishLimits() {
  storeShared(limit, AllocationLimit);
  storeShared(stack_limit, PollRequested ? UINTPTR_MAX : Current->limit());
  if (needsAttention()) [[unlikely]] {
    if (Attention.fetch_or(0) & Stopped)
      interrupt();
  }
}

void Thread::answerPollRequest() {
  if (!std::exchange(PollRequested, false))
    return;
  os::ErrorGuard Errors;
  publishLimits();
  pollMutator(*this);
}

void Thread::interrupt() {
  // Release: a thread that sees a spoiled limit must go on to see the bit, or
  // it would only come back to the stub.
  std::atomic_ref(limit).store(0, std::memory_order_release);
  std::atomic_ref(stack_limit).store(UINTPTR_MAX, std::memory_order_release);
}

std::string Thread::describeOverflow() const {
  const os::StackBounds Bounds = stack().bounds();
  return "stack overflow in thread " + std::to_string(Id) +
         ", whose stack has " +
         std::to_string((Bounds.High - Bounds.Low) / 1024) + " KiB";
}

void Thread::saveStack() {
  Current->Innermost = link();
  Current->Shadow.saveFrom(*this);
  Current->markChanged();
}

void Thread::switchStack(Stack &Next) {
  STILL_ASSERT(this == &current() && isRunning(),
               "a running thread switches its own stack");
  saveStack();
  Next.Shadow.restoreTo(*this);
  Current->JumpWatches = os::exchangeJumpWatches(Next.JumpWatches);
  Current = &Next;
  setLink(Next.Innermost);
  publishLimits();
}

void Thread::blocking(FunctionRef<void()> Wait) {
  NoSafepointScope::assertAbsent();
  withRegistersSpilled([&] {
    struct Scope {
      explicit Scope(Thread &Self) : Self(Self) {
        Marker.Previous = Self.link();
        Self.setLink(&Marker);
        Self.stopRunning();
      }
      ~Scope() {
        Self.startRunning();
        Self.setLink(Marker.Previous);
      }
      Scope(const Scope &) = delete;
      Scope &operator=(const Scope &) = delete;

      Thread &Self;
      Link Marker{nullptr, Link::BlockingScope, 0};
    } Blocked(*this);
    Wait();
  });
}

[[gnu::noinline]] void Thread::withRegistersSpilled(FunctionRef<void()> Body) {
  __builtin_unwind_init();
  // A frame of its own lies below this one's saved registers.
  [&]() __attribute__((noinline)) {
    Current->setTop(__builtin_frame_address(0));
  }();
  Body();
  // Not a tail call, which would restore the registers first.
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

void RuntimeScope::enter() { Thread::current().attachOrStart(); }
void RuntimeScope::leave() { Thread::current().stopRunning(); }

void RuntimeScope::keep(void *Reference) {
  Thread &Self = Thread::current();
  Self.stack().keepResult(Self.link(), reinterpret_cast<uintptr_t>(Reference));
}

} // namespace stillpoint
