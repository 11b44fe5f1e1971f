// A worker's thread hands tasks to carriers, which are fibers. A carrier runs
// one step after another until a step has to wait. Then it is parked with that
// step on it, and the worker goes on with another.
//
// Each worker is busy, searching or asleep.
//
// - Only a busy worker pushes tasks, and it stays busy until all that it pushed
//   have been taken. So the run is over when Busy falls to zero. Nobody can
//   raise it from there, and its read-modify-writes order all the run's effects
//   before the end.
// - A searcher spins for a while, at a safepoint, and becomes busy to steal.
// - A push wakes a sleeper if nobody is searching, and so does a searcher that
//   succeeds. The waker counts the sleeper as searching at once, which spares
//   later pushes the system call.
//
// A push does not fence, so it can miss a worker that is just falling asleep.
// That worker looks once more after a delay far longer than a store takes to
// arrive; and the pusher would in any case run the task itself. The wake-ups
// that must not be lost, at the end of a run and from outside it, use
// sequentially consistent operations on both sides.

#include "tasks/Team.h"

#include "arch/Processor.h"
#include "tasks/Carrier.h"
#include "tasks/Waiter.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace stillpoint::tasks {
namespace {

/// About what a sleep and a wake-up cost.
constexpr uint64_t SearchNanoseconds = 50'000;
/// Each look at a queue takes its cache lines from the worker that is using it.
constexpr uint64_t LookIntervalNanoseconds = 500;
/// A steal that yields less work than this has slowed its victim for nothing.
/// It also bounds the wait after such a steal.
constexpr uint64_t WorthwhileNanoseconds = 30'000;
constexpr size_t MaxSparesPerWorker = 32;

constinit WaitStatistics IdleWorkerWaits("idle task worker");

} // namespace

Team::Team(SchedulerFactory &MakeScheduler, unsigned Size)
    : Policy(MakeScheduler(Size)), Workers(Size), Sleeping(Size - 1) {
  for (unsigned I = 0; I < Size; ++I) {
    Workers[I].Owner = this;
    Workers[I].Index = I;
    Workers[I].HasThread = I == 0;
    Workers[I].Asleep = I != 0;
  }
  still_add_scanner(
      [](StillRoots *Roots, void *Erased) {
        static_cast<Scheduler *>(Erased)->visitRoots(Roots);
      },
      Policy.get());
}

// A run -----------------------------------------------------------------------

int Team::run(StillAction First, StillRef Environment, StillFailure &Failure) {
  Worker &Caller = Workers.front();
  Caller.Self = &Thread::current();
  Caller.Reluctance = 0;
  Job Start{.Action = First};
  Caller.Next = Task(Start, Environment);
  Busy.store(1);
  serve(Caller);

  dropStrandedSteps();
  Failure.exception = FailureException.get();
  FailureException.set(nullptr);
  Failure.message[FailureMessage.copy(Failure.message,
                                      sizeof Failure.message - 1)] = '\0';
  FailureMessage.clear();
  return Cause.exchange(0);
}

void Team::fail(StillFailureCause Why, std::string Message,
                StillRef Exception) {
  if (int None = 0; !Cause.compare_exchange_strong(None, Why))
    return;
  FailureMessage = std::move(Message);
  FailureException.set(Exception);
}

void Team::dropStrandedSteps() {
  std::vector<Waiter *> Stranded;
  for (Carrier &Each : Carriers)
    if (Each.Waiting)
      Stranded.push_back(Each.Waiting);
  if (!Stranded.empty() && !hasFailed()) {
    const Waiter *Example = std::ranges::min(
        Stranded, {}, [](const Waiter *Each) { return Each->item(); });
    fail(STILL_FAILURE_STILL_WAITING,
         "the run ended with " + std::to_string(Stranded.size()) +
             (Stranded.size() == 1 ? " step still waiting, for "
                                   : " steps still waiting, one of them for ") +
             Example->describeItem());
  }
  for (Waiter *Each : Stranded)
    Each->abandon();
  Carriers.remove_if([](const Carrier &Each) { return Each.HasStep; });
}

bool Team::enter() {
  unsigned Count = Busy.load();
  while (Count != 0 && !Busy.compare_exchange_weak(Count, Count + 1)) {
  }
  return Count != 0;
}

void Team::leave() {
  if (Busy.fetch_sub(1) == 1)
    wake(Workers.front());
}

void Team::submitFromOutside(Carrier &Woken) {
  {
    std::lock_guard Hold(Lock);
    Arrivals.push_back(&Woken);
    HasArrivals.store(true);
  }
  wakeOne();
}

// Busy workers ----------------------------------------------------------------

/// Starts busy, with a task. Only worker 0 ever returns.
void Team::serve(Worker &Self) {
  do {
    const uint64_t Begin = os::nanoseconds();
    while (Self.Next || (Self.Next = Policy->take(Self.Index)))
      dispatch(Self);
    leave();
    Self.Reluctance =
        os::nanoseconds() - Begin >= WorthwhileNanoseconds
            ? 0
            : std::min(2 * Self.Reluctance + LookIntervalNanoseconds,
                       WorthwhileNanoseconds);
  } while (search(Self));
}

void Team::dispatch(Worker &Self) {
  if (hasFailed()) {
    Self.Next.reset();
    return;
  }
  Carrier &Chosen = Self.Next->kind() == Task::Resume
                        ? std::exchange(Self.Next, std::nullopt)->carrier()
                        : takeSpare(Self);
  Chosen.runOn(Self);
  if (!Chosen.HasStep)
    keepSpare(Self, Chosen);
  else if (Chosen.signal())
    submit(Self, Task(Chosen));
}

Carrier &Team::takeSpare(Worker &Self) {
  if (!Self.Spares.empty()) {
    Carrier &Spare = *Self.Spares.back();
    Self.Spares.pop_back();
    return Spare;
  }
  std::list<Carrier> Made;
  Carrier &Fresh = Made.emplace_back(*this);
  Fresh.Position = Made.begin();
  std::lock_guard Hold(Lock);
  Carriers.splice(Carriers.end(), Made);
  return Fresh;
}

void Team::keepSpare(Worker &Self, Carrier &Spare) {
  if (Self.Spares.size() < MaxSparesPerWorker) {
    Self.Spares.push_back(&Spare);
    return;
  }
  std::list<Carrier> Surplus;
  std::lock_guard Hold(Lock);
  Surplus.splice(Surplus.end(), Carriers, Spare.Position);
}

// Idle workers ----------------------------------------------------------------

bool Team::isOverFor(const Worker &Self) const {
  return Self.Index == 0 && Busy.load() == 0;
}

bool Team::hasTasks() const { return Policy->hasTasks() || HasArrivals.load(); }

/// Returns busy, with a task, or false at the end of the run.
bool Team::search(Worker &Self) {
  if (isOverFor(Self))
    return false;
  Searching.fetch_add(1);
  TimedWait Wait(IdleWorkerWaits);
  bool Slept = false;
  for (; !spinForTask(Self) && !isOverFor(Self); Slept = true)
    sleep(Self);
  Searching.fetch_sub(1);
  Wait.finish(Slept);
  if (hasTasks())
    wakeIfNobodySearches();
  return Self.Next.has_value();
}

bool Team::spinForTask(Worker &Self) {
  if (!spinningPays())
    return trySteal(Self);
  pause(Self, Self.Reluctance);
  for (uint64_t Spent = 0; Spent < SearchNanoseconds && !isOverFor(Self);) {
    if (trySteal(Self))
      return true;
    const uint64_t Interval = LookIntervalNanoseconds + Spent / 4;
    pause(Self, Interval);
    Spent += Interval;
  }
  return false;
}

void Team::pause(Worker &Self, uint64_t Nanoseconds) {
  const uint64_t End = os::nanoseconds() + Nanoseconds;
  while (!isOverFor(Self) && os::nanoseconds() < End) {
    Self.Self->safepoint();
    arch::relax();
  }
}

bool Team::trySteal(Worker &Self) {
  Self.Self->safepoint();
  if (HasArrivals.load()) {
    std::lock_guard Hold(Lock);
    if (!Arrivals.empty()) {
      Self.Next = Task(*Arrivals.back());
      Arrivals.pop_back();
      HasArrivals.store(!Arrivals.empty());
      return true;
    }
  }
  if (!Policy->hasTasks() || !enter())
    return false;
  Self.Next = Policy->steal(Self.Index);
  if (!Self.Next)
    leave();
  return Self.Next.has_value();
}

/// From searching, to searching.
void Team::sleep(Worker &Self) {
  Sleeping.fetch_add(1);
  Self.Asleep.store(true);
  Searching.fetch_sub(1);
  pause(Self, LookIntervalNanoseconds);
  if (hasTasks() || isOverFor(Self))
    wake(Self);
  auto IsAwake = [&] { return !Self.Asleep.load(); };
  if (!IsAwake())
    Self.Self->blocking([&] { Self.Alarm.sleep(IsAwake); });
}

bool Team::wake(Worker &Sleeper) {
  if (!Sleeper.Asleep.load() || !Sleeper.Asleep.exchange(false))
    return false;
  Sleeping.fetch_sub(1);
  if (Sleeper.HasThread) {
    Searching.fetch_add(1);
    Sleeper.Alarm.notifyOne();
    return true;
  }
  // If the system refuses the thread, the others do its share.
  Sleeper.HasThread = true;
  return os::startThread(
      [](void *Erased) {
        RuntimeScope Scope;
        Worker &Self = *static_cast<Worker *>(Erased);
        Self.Self = &Thread::current();
        Self.Owner->search(Self);
        Self.Owner->serve(Self);
      },
      &Sleeper);
}

void Team::wakeOne() {
  for (Worker &Each : Workers)
    if (wake(Each))
      return;
}

} // namespace stillpoint::tasks
