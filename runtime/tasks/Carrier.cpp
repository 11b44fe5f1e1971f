#include "tasks/Carrier.h"

#include "exceptions/Catch.h"

#include <utility>

namespace stillpoint::tasks {

constinit thread_local Carrier *Carrier::Running = nullptr;

[[gnu::noinline]] Carrier *Carrier::current() { return Running; }

void Carrier::runOn(Worker &Self) {
  STILL_ASSERT(Self.Self == &Thread::current(),
               "a worker runs carriers on its own thread");
  Host = &Self;
  Carrier *Enclosing = std::exchange(Running, this);
  resume();
  Running = Enclosing;
}

void Carrier::run() {
  std::optional<StillRef> Exception = catchRaise([this] {
    for (;; suspend()) {
      HasStep = true;
      runTasks();
      HasStep = false;
    }
  });
  fail(STILL_FAILURE_EXCEPTION, "a step raised an exception", *Exception);
}

void Carrier::runTasks() {
  Scheduler &Policy = Owner.scheduler();
  const bool OnlyOne = Policy.hasStackPerStep();
  std::optional<Task> Next = std::exchange(Host->Next, std::nullopt);
  STILL_ASSERT(Next && Next->kind() != Task::Resume,
               "a carrier starts with a step or a fork");
  do {
    runTask(*Next);
    Host->Self->safepoint();
    if (OnlyOne || Owner.hasFailed())
      return;
    Next = Policy.take(Host->Index);
  } while (Next && Next->kind() != Task::Resume);
  Host->Next = Next;
}

inline void Carrier::runTask(Task Ready) {
  Job *Forked = Ready.kind() == Task::Fork ? &Ready.job() : nullptr;
  if (Forked) {
    Forked->Started.store(true, std::memory_order_relaxed);
    Forked->Action(Ready.argument());
  } else {
    const Prescription &Rule = Ready.prescription();
    Rule.Step(Rule.Environment, Ready.argument());
  }
  while (OpenForks != 0) [[unlikely]]
    awaitFork();
  if (Carrier *Joiner = Forked ? Forked->Owner : nullptr;
      Joiner && Forked->State.exchange(Job::Finished) == Job::Awaited)
    wake(*Joiner);
}

void Carrier::fail(StillFailureCause Why, std::string Message,
                   StillRef Exception) {
  Owner.fail(Why, std::move(Message), Exception);
  // Nothing wakes it. It is dropped when no thief can be using its frames.
  park();
  __builtin_unreachable();
}

void Carrier::addJob() {
  Jobs.push_back(std::make_unique<Job>());
  Jobs.back()->Owner = this;
}

void Carrier::awaitFork() {
  Job &Forked = newestFork();
  if (Forked.State.exchange(Job::Awaited) != Job::Finished)
    park();
  Forked.State.store(Job::Unfinished, std::memory_order_relaxed);
  Forked.Started.store(false, std::memory_order_relaxed);
  --OpenForks;
}

} // namespace stillpoint::tasks
