#include "fibers/Context.h"

#include "arch/Processor.h"
#include "arch/Stubs.h"
#include "fibers/StackMemory.h"
#include "threads/Thread.h"

#include <algorithm>
#include <new>
#include <utility>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace stillpoint {
namespace {

/// Stacks are a power of two apart, near enough. Starting them at different
/// depths spreads their busy ends over the cache's sets.
uintptr_t staggeredTop(os::StackBounds Bounds) {
  constexpr uintptr_t Step = 64, Steps = 31;
  return Bounds.High - Bounds.Low / StackMemory::GuardBytes % Steps * Step;
}

} // namespace

struct Context::Handover {
  Context &From;
  Context &To;

  /// Only now is it known where the registers were saved.
  void complete() const { From.Frames->setTop(From.StackPointer); }
};

Context::Context(Stack &Fresh, void (*Start)()) : Frames(&Fresh), Start(Start) {
  auto *Top =
      reinterpret_cast<arch::SwitchFrame *>(staggeredTop(Fresh.bounds()));
  auto *Saved = new (Top - 1) arch::SwitchFrame{};
  Saved->First = reinterpret_cast<uintptr_t>(&begin);
  Saved->ReturnAddress = still_start_stack;
#ifdef _WIN32
  Saved->Base = Fresh.bounds().High;
  Saved->Committed = Fresh.bounds().Low;
  Saved->Reserved = Fresh.bounds().Low - StackMemory::GuardBytes;
#endif
  StackPointer = Saved;
#ifdef __SANITIZE_THREAD__
  Sanitizer = OwnedSanitizer = __tsan_create_fiber(0);
#endif
}

Context::~Context() {
#ifdef __SANITIZE_THREAD__
  if (OwnedSanitizer)
    __tsan_destroy_fiber(OwnedSanitizer);
#endif
}

void Context::begin(Handover *Arrival) {
  Arrival->complete();
  Arrival->To.Start();
}

// Not inlined, so that no caller keeps this thread's address over the switch.
[[gnu::noinline]] void Context::switchTo(Context &Next) {
  Thread &Self = Thread::current();
  Frames = &Self.stack();
  STILL_ASSERT(Next.StackPointer && Next.Frames != Frames,
               "a switch goes to another, suspended stack");
  Self.switchStack(*Next.Frames);
  Handover Departure{*this, Next};
  void *Resume = Next.StackPointer;
#ifdef __SANITIZE_THREAD__
  Sanitizer = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(Next.Sanitizer, 0);
#endif
  static_cast<Handover *>(still_swap_stacks(&StackPointer, Resume, &Departure))
      ->complete();
}

[[gnu::noinline]] void releaseArguments() {
  Link *Innermost = Thread::current().link();
  if (!Innermost || Innermost->kind() != Link::Runtime)
    return;
  // The words must go too, since ambiguous frames include the thunk's.
  auto *Exit = static_cast<ThunkExit *>(Innermost);
  std::fill_n(reinterpret_cast<uintptr_t *>(Exit + 1),
              std::exchange(Exit->PinCount, 0), 0);
}

} // namespace stillpoint
