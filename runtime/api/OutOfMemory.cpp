#include "api/OutOfMemory.h"

#include "collector/Collector.h"
#include "exceptions/Backtrace.h"

namespace stillpoint::gc {
namespace {

std::atomic<StillOutOfMemoryHandler> OutOfMemoryHandler = nullptr;

/// Lies in the frame that calls a handler, and shows whether that has left.
///
/// A handler may leave by a raise, a throw or a jump, so the runtime cannot
/// hear of its end. But the stack is then either shallower than this frame, or
/// has been written over by later calls.
struct Witness {
  Witness() { Words.fill(addressOf(this)); }
  [[gnu::no_sanitize("address")]] bool isIntact() const {
    return std::ranges::all_of(Words, [&](const Word &Each) {
      return loadRacing(&Each) == addressOf(this);
    });
  }

  std::array<Word, 32> Words{};
};

/// One thread's right to the blocks that are kept for handlers.
class Loan {
public:
  /// Returns how many handlers are running already, each of them called for an
  /// allocation of the last.
  unsigned begin(const Witness &Caller) {
    Nesting = isRunningAbove(&Caller) ? Nesting + 1 : 0;
    OnStack = &Thread::current().stack();
    Lender = &Caller;
    return Nesting;
  }

  /// Whether the handler is still running, in an older frame than \p Inner's.
  bool isRunningAbove(Place Inner) const {
    const Stack &Present = Thread::current().stack();
    // A new stack may have the address of one that has been destroyed.
    const Word Base = Present.bounds().High;
    return OnStack == &Present && Inner.Address < addressOf(Lender) &&
           (Base == 0 || (addressOf(Lender) < Base && Lender->isIntact()));
  }

private:
  const Stack *OnStack = nullptr;
  const Witness *Lender = nullptr;
  unsigned Nesting = 0;
};

/// Not inline: a handler may move its stack to another thread.
[[gnu::noinline]] Loan &threadsLoan() {
  static constinit thread_local Loan Only;
  __asm__ volatile("");
  return Only;
}

[[noreturn, gnu::noinline]] void reportOutOfMemory(uint64_t Bytes) {
  const Heap &H = theHeap();
  fatalWithBacktrace("out of memory: cannot allocate " + std::to_string(Bytes) +
                     " bytes, with " + std::to_string(H.usedBytes() / KiB) +
                     " KiB of the heap in use and a limit of " +
                     std::to_string(H.limitBytes() / KiB) + " KiB");
}

/// Returns if the allocation is to be tried again.
[[gnu::noinline]] void callHandler(uint64_t Bytes) {
  constexpr unsigned DeepestNesting = 16;
  const StillOutOfMemoryHandler Handler = OutOfMemoryHandler.load();
  const Witness Here;
  const Loan Outer = threadsLoan();
  if (!Handler || threadsLoan().begin(Here) >= DeepestNesting ||
      Handler(Bytes) == 0)
    reportOutOfMemory(Bytes);
  threadsLoan() = Outer;
}

} // namespace

[[gnu::noinline]] void recoverMemory(uint64_t Bytes, AttemptFn Attempt) {
  const Heap::Taker Who =
      threadsLoan().isRunningAbove(__builtin_frame_address(0))
          ? Heap::Taker::Handler
          : Heap::Taker::Program;
  while (Bytes > theHeap().limitBytes() ||
         !theCollector().collectFor([&] { return Attempt(Who); }))
    callHandler(Bytes);
}

} // namespace stillpoint::gc

void still_on_out_of_memory(StillOutOfMemoryHandler Handler) {
  stillpoint::gc::OutOfMemoryHandler.store(Handler);
}
