// Fork-join, and parallel loops on top of it.

#include "exceptions/Catch.h"
#include "tasks/Carrier.h"

#include <algorithm>

using namespace stillpoint;
using namespace stillpoint::tasks;

// Flattened, because a fork and its join are to cost about as much as a call.
[[gnu::flatten]] void still_fork(StillAction Action, StillRef Environment) {
  if (Carrier *Self = Carrier::Running)
    Self->fork(Action, Environment);
}

[[gnu::flatten]] int still_reclaim_fork() {
  Carrier *Self = Carrier::Running;
  return !Self || Self->reclaimFork();
}

void still_await_fork() {
  RuntimeScope Scope;
  Carrier *Self = Carrier::current();
  if (!Self)
    fatal("still_await_fork: the caller is not part of a run");
  Self->awaitFork();
}

namespace {

struct ParallelLoop {
  /// Enough to even out bodies of very different cost.
  static constexpr uint64_t DefaultPartsPerWorker = 64;

  StillLoopBody Body;
  /// Pinned by the call of still_parallel_for.
  StillRef Environment;
  uint64_t Grain;
  /// Whoever sets this makes Exception, which is read after the last join.
  std::atomic<bool> Raised = false;
  StillHandle *Exception = nullptr;
};

struct LoopPart {
  static void run(void *Erased) {
    const auto &Part = *static_cast<LoopPart *>(Erased);
    ParallelLoop &Loop = Part.Loop;
    if (Loop.Raised.load(std::memory_order_relaxed))
      return;
    if (Part.length() <= Loop.Grain)
      return Part.runBody();
    const int64_t Middle = Part.Begin + static_cast<int64_t>(Part.length() / 2);
    LoopPart Low{Loop, Part.Begin, Middle}, High{Loop, Middle, Part.End};
    // Either half may wait, and so change threads.
    Carrier &Self = *Carrier::current();
    Self.fork(run, &High);
    run(&Low);
    Self.reclaimFork() ? run(&High) : Self.awaitFork();
  }

  static void start(void *Erased) {
    const auto &Whole = *static_cast<LoopPart *>(Erased);
    const uint64_t Parts =
        ParallelLoop::DefaultPartsPerWorker * Carrier::current()->team().size();
    if (Whole.Loop.Grain == 0)
      Whole.Loop.Grain = (Whole.length() - 1) / Parts + 1;
    run(Erased);
  }

  uint64_t length() const {
    return static_cast<uint64_t>(End) - static_cast<uint64_t>(Begin);
  }

  void runBody() const {
    std::optional<StillRef> Exception =
        catchRaise([this] { Loop.Body(Loop.Environment, Begin, End); });
    if (Exception && !Loop.Raised.exchange(true))
      Loop.Exception = still_handle_new(*Exception);
    still_safepoint();
  }

  ParallelLoop &Loop;
  int64_t Begin;
  int64_t End;
};

} // namespace

void still_parallel_for(int64_t Begin, int64_t End, uint64_t Grain,
                        StillLoopBody Body, StillRef Environment) {
  if (Begin >= End)
    return;
  RuntimeScope Scope;
  ParallelLoop Loop{Body, Environment, Grain};
  LoopPart Whole{Loop, Begin, End};
  if (Carrier::current())
    LoopPart::start(&Whole);
  else
    still_run(LoopPart::start, &Whole);
  if (Loop.Exception) {
    StillRef Exception = still_handle_get(Loop.Exception);
    still_handle_free(Loop.Exception);
    still_raise(Exception);
  }
}
