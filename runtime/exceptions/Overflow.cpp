#include "exceptions/Overflow.h"

#include "arch/Stubs.h"
#include "exceptions/Backtrace.h"
#include "exceptions/Catch.h"
#include "threads/Thread.h"

#include <stillpoint/threads.h>

#include <memory>

namespace stillpoint {
namespace {

constexpr uintptr_t Kibibyte = 1024;
constexpr uintptr_t OverrunBytes = Stack::OverrunBytes;
constexpr uintptr_t SmallestStack = 4 * Stack::ReservedBytes;

std::atomic<void (*)()> OverflowHandler = nullptr;

/// A stack that a call runs on, with an inaccessible stretch below it.
class BorrowedStack {
public:
  explicit BorrowedStack(uint64_t Wanted)
      : Bytes((std::clamp<uint64_t>(Wanted, SmallestStack, INT64_MAX) +
               os::pageSize() - 1) &
              -os::pageSize()),
        Memory(static_cast<char *>(os::reserve(OverrunBytes + Bytes))) {
    if (!Memory || !os::commit(Memory + OverrunBytes, Bytes))
      fatal("cannot make a stack of %s bytes", std::to_string(Wanted).c_str());
    auto Low = reinterpret_cast<uintptr_t>(Memory + OverrunBytes);
    // Deep recursion then takes few faults, while a shallow program touches
    // only small pages.
    if (Bytes > SmallPagedBytes)
      os::adviseHugePages(Memory + OverrunBytes, Bytes - SmallPagedBytes);
    Frames = std::make_unique<Stack>(os::StackBounds{Low, Low + Bytes});
    Frames->Outer = &Thread::current().stack();
    Thread::current().switchStack(*Frames);
    Previous = os::declareStack(Frames->bounds());
  }

  [[gnu::noinline]] ~BorrowedStack() {
    os::declareStack(Previous);
    Thread::current().switchStack(*Frames->Outer);
    os::release(Memory, OverrunBytes + Bytes);
  }

  BorrowedStack(const BorrowedStack &) = delete;
  BorrowedStack &operator=(const BorrowedStack &) = delete;

  void run(FunctionRef<void()> Body) {
    still_call_on_stack(&Body, callErased, Frames->bounds().High);
  }

  static void callErased(void *Body) {
    (*static_cast<FunctionRef<void()> *>(Body))();
  }

private:
  static constexpr size_t SmallPagedBytes = 512 * Kibibyte;

  size_t Bytes;
  char *Memory;
  std::unique_ptr<Stack> Frames;
  os::StackBounds Previous;
};

/// Runs \p Body on a new stack. A raise that leaves it goes on from here.
void runOnNewStack(uint64_t Bytes, FunctionRef<void()> Body) {
  std::optional<StillRef> Raised;
  Thread::current().withRegistersSpilled(
      [&] { BorrowedStack(Bytes).run([&] { Raised = catchRaise(Body); }); });
  if (Raised)
    still_raise(*Raised);
}

} // namespace

void checkForOverflow(Thread &Self, uintptr_t StackPointer) {
  if (!Self.stack().isOverrunAt(StackPointer)) [[likely]]
    return;
  // A handler that overflows its own stack is not called again.
  if (void (*Handler)() = OverflowHandler.load();
      Handler && !Self.stack().HandlesOverflow) {
    runOnNewStack(OverrunBytes / 4, [&] {
      Thread::current().stack().HandlesOverflow = true;
      Handler();
    });
  }
  fatalWithBacktrace(Self.describeOverflow());
}

} // namespace stillpoint

using namespace stillpoint;

void still_run_on_stack(uint64_t Bytes, void (*Body)(void *), void *Argument) {
  RuntimeScope Running;
  runOnNewStack(Bytes, [&] { Body(Argument); });
}

void still_on_stack_overflow(void (*Handler)()) {
  OverflowHandler.store(Handler);
}
