#include "fibers/Context.h"

#include "fibers/StackMemory.h"
#include "threads/Thread.h"

#include <new>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

extern "C" void *still_swap_stacks(void **Save, void *Resume, void *Message);
extern "C" void still_start_stack();

namespace stillpoint {
namespace {

/// What still_swap_stacks leaves on a stack, lowest address first.
struct SavedRegisters {
#ifdef __aarch64__
  uint64_t Floats[8];
  uintptr_t First;
  uintptr_t Others[10];
#elif defined(_WIN32)
  uint64_t Vectors[20];
  uintptr_t Reserved, Committed, Base;
  uintptr_t First;
  uintptr_t Others[7];
#else
  uintptr_t First;
  uintptr_t Others[5];
#endif
  void (*ReturnAddress)();
};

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
  auto *Top = reinterpret_cast<SavedRegisters *>(staggeredTop(Fresh.bounds()));
  auto *Saved = new (Top - 1) SavedRegisters{};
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
  if (Innermost && Innermost->kind() == Link::Runtime)
    static_cast<ThunkExit *>(Innermost)->PinCount = 0;
}

} // namespace stillpoint
