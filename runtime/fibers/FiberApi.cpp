// The lightweight threads of <stillpoint/fibers.h>.

#include "exceptions/Catch.h"
#include "fibers/Fiber.h"
#include "threads/Thread.h"

#include <stillpoint/fibers.h>
#include <stillpoint/handles.h>

using namespace stillpoint;

namespace {

/// Goes to a fiber and back, through switches where no collection can run. It
/// is in the resumer's frame, since by the time that reads it another thread
/// may have the fiber.
struct FiberExchange {
  StillRef Value;
  bool Raised = false;
};

} // namespace

struct StillFiber final : Fiber {
  StillFiber(StillFiberBody Body, StillRef Environment, size_t StackBytes)
      : Fiber(StackBytes), Body(Body), Environment(Environment) {}

  bool isPublic() const override { return true; }

  void run() override {
    StillRef Argument = Environment->get();
    Environment.reset();
    StillRef Result = nullptr;
    std::optional<StillRef> Exception =
        catchRaise([&] { Result = Body(Argument, Exchange->Value); });
    *Exchange = {Exception.value_or(Result), Exception.has_value()};
  }

  StillFiberBody Body;
  /// Until the body starts.
  std::optional<Persistent<void>> Environment;
  FiberExchange *Exchange = nullptr;
};

StillFiber *still_fiber_create(StillFiberBody Body, StillRef Environment,
                               uint64_t StackBytes) {
  RuntimeScope Scope;
  return new StillFiber(Body, Environment, StackBytes);
}

StillRef still_fiber_resume(StillFiber *Target, StillRef Value) {
  RuntimeScope Scope;
  if (Fiber::Status Now = Target->status(); Now != Fiber::Status::Suspended)
    fatal("still_fiber_resume: the fiber %s",
          Now == Fiber::Status::Running ? "is running" : "has finished");
  FiberExchange Exchange{Value};
  Target->Exchange = &Exchange;
  releaseArguments();
  Target->resume();
  if (Exchange.Raised)
    still_raise(Exchange.Value);
  return Exchange.Value;
}

StillRef still_fiber_suspend(StillRef Value) {
  RuntimeScope Scope;
  StillFiber *Self = still_fiber_current();
  if (!Self)
    fatal("still_fiber_suspend: the caller is not a fiber");
  Self->Exchange->Value = Value;
  releaseArguments();
  Self->suspend();
  return Self->Exchange->Value;
}

StillFiber *still_fiber_current() {
  Fiber *Self = Fiber::current();
  return Self && Self->isPublic() ? static_cast<StillFiber *>(Self) : nullptr;
}

int still_fiber_finished(const StillFiber *Target) {
  return Target->status() == Fiber::Status::Finished;
}

void still_fiber_destroy(StillFiber *Target) {
  RuntimeScope Scope;
  if (Target && Target->status() == Fiber::Status::Running)
    fatal("still_fiber_destroy: the fiber is running");
  delete Target;
}
