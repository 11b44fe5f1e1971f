// The stop protocol. test/model/stop.pml checks it.
//
// One word, the gate, is both the lock on the world and the list of threads
// that have run since the last stop.
//
//  1. A leader closes the gate, and so takes the list. Threads that are not on
//     it have been idle since an earlier stop, and cost this one nothing.
//  2. It sets each listed thread's Stopped bit and spoils its two limits, so
//     that the next poll or allocation parks it.
//  3. It waits until none of them is Running. A thread in native code is not
//     woken: the bit holds it back when it returns.
//  4. It does its work. Parked threads may join its parallel phases.
//  5. It opens the gate, with only itself on the list, and goes on.
//  6. Each thread with the bit set, whenever it next gets a core, pushes itself
//     on the list. That fails if the gate has closed again, so no stop waits
//     for a thread that has not really resumed.
//
// Ordering, which is the argument for Arm too. Nothing relies on x86's.
//
//  - Thread to collector: a thread leaves Running with a release store that the
//    leader reads with acquire, so the leader sees all its objects and frames.
//    An unlisted thread was seen by an earlier leader, and leaders are ordered
//    by the gate.
//  - Collector to thread: the gate opens with release, and step 6 acquires it.
//    No thread touches the heap after a stop without passing through step 6.
//  - Steps 2 and 3 against a thread that starts running are Dekker's pattern:
//    the leader writes Stopped and reads State; the thread writes State and
//    reads Stopped. Both need a full fence. A Parked thread issues one. A
//    Native one does not, which is what makes native calls cheap; instead the
//    leader fences every thread before it believes that status.
//  - A thread may overwrite a spoiled limit when it publishes its own. It then
//    reads Stopped, which is the same pattern, and the leader spoils the limits
//    again after its fence, before it sleeps.
#include "threads/World.h"

#include "base/os/System.h"
#include "base/sync/Event.h"
#include "threads/Phase.h"

#include <algorithm>
#include <utility>
#include <vector>

extern "C" {
intptr_t still_thread_offset;
}

namespace stillpoint {
namespace {

constexpr uintptr_t GateClosed = 1;
/// A thread that misses this many openings, for this long, is let in before the
/// next stop. That may cost a time slice, so it must be rare.
constexpr uint32_t MissesBeforeStarving = 4;
constexpr uint64_t NanosecondsBeforeStarving = 50'000'000;
constexpr uint64_t NanosecondsPerMillisecond = 1'000'000;

constinit WaitStatistics SafepointWaits("safepoint");
constinit WaitStatistics RestartWaits("restart");
constinit WaitStatistics TurnWaits("turn");

/// Catches the overflows that no poll saw: in native code, or by a huge frame.
void reportIfOverflow(uintptr_t FaultAddress) {
  Thread &Self = Thread::current();
  if (Self.isAttached() && Self.stack().isOverrunAt(FaultAddress))
    fatal("%s", Self.describeOverflow().c_str());
}

} // namespace

class World {
public:
  /// Never destroyed: threads still run while the process exits.
  static World &get() {
    static auto *Only = new World;
    return *Only;
  }

  // Everything that waiting threads spin on shares one line.
  /// The list's head, or GateClosed.
  alignas(CacheLineBytes) std::atomic<uintptr_t> Gate = 0;
  /// Written by whoever opens the gate.
  std::atomic<uint32_t> Openings = 0;
  std::atomic<uint32_t> Starving = 0;
  Event Opened;
  Event OpenedForStarving;

  /// The thread whose arrival a sleeping leader wants to hear of.
  alignas(CacheLineBytes) std::atomic<Thread *> Awaited = nullptr;
  Event Arrived;
  Event Fed;
  bool CanFenceAll = false;
  std::atomic<bool> TimesStops = false;
  std::atomic<uint64_t> PatienceMilliseconds = 10'000;

  // These belong to whoever has closed the gate.
  alignas(CacheLineBytes) Thread *Listed = nullptr;
  std::vector<Thread *> All;
  std::vector<Thread *> Active;
  bool ForkerWasRunning = false;
  /// Set from step 4 until step 5. Any thread may read it, to assert.
  std::atomic<bool> AllArrived = false;

  void start() {
    CanFenceAll = !UnderThreadSanitizer && os::enableFenceAllThreads();
    still_thread_offset =
        reinterpret_cast<intptr_t>(&Thread::current()) - os::threadPointer();
    os::watchFaults(reportIfOverflow);
    startCollector();
    os::atFork([] { get().beforeFork(); }, [] { get().afterFork(); },
               [] { get().afterForkInChild(); });
  }

  bool isOpen() const { return Gate.load() != GateClosed; }

  bool tryClose() {
    uintptr_t Head = Gate.load(std::memory_order_relaxed);
    while (Head != GateClosed)
      if (Gate.compare_exchange_weak(Head, GateClosed)) {
        Listed = reinterpret_cast<Thread *>(Head);
        return true;
      }
    return false;
  }

  void close() {
    for (Thread &Self = Thread::current(); !tryClose();) {
      if (Self.isRunning())
        stepAside(Self, [&] { awaitOpening(); });
      else
        awaitOpening();
    }
  }

  void open() {
    STILL_ASSERT(!isOpen() && !AllArrived,
                 "the gate is opened by its holder, after any stop");
    Openings.store(Openings.load(std::memory_order_relaxed) + 1,
                   std::memory_order_relaxed);
    Gate.store(reinterpret_cast<uintptr_t>(Listed), std::memory_order_release);
    // With more threads than cores each sleeper wakes the next when it gets to
    // run, so that those which could not run anyway stay asleep.
    if (spinningPays())
      Opened.notifyAll();
    else
      Opened.notifyOne();
    if (OpenedForStarving.sleepers() != 0)
      OpenedForStarving.notifyAll();
  }

  bool tryStop(Thread &Self, StoppedWorld &Result) {
    STILL_ASSERT(Self.isRunning(), "only a running thread leads a stop");
    if (Starving.load(std::memory_order_relaxed) != 0)
      stepAside(Self, [&] {
        Fed.await([&] { return Starving.load() == 0; }, TurnWaits);
      });
    if (!tryClose()) {
      stepAside(Self, [&] { awaitOpening(); });
      return false;
    }
    bool Timed = TimesStops.load(std::memory_order_relaxed);
    uint64_t Begin = Timed ? os::nanoseconds() : 0;
    interruptListed(Self);
    STILL_ASSERT(std::ranges::count(Active, &Self) == 1,
                 "a running thread is on the gate's list, once");
    Result.HasCoreForEach = spinningPays();
    awaitArrivals(Self);
    AllArrived.store(true, std::memory_order_relaxed);
    if (Timed)
      Result.NanosecondsToStop = os::nanoseconds() - Begin;
    for (Thread *Member : Active) {
      Result.Parked += Member->isWaiting();
      Member->saveStack();
      stopMutator(*Member);
    }
    walker::CodeMap::reclaim();
    return true;
  }

  void restart(Thread &Self) {
    AllArrived.store(false, std::memory_order_relaxed);
    Self.NextActive = nullptr;
    Listed = &Self;
    open();
    Self.Owned->Locals.update();
  }

  static bool tryStopTheWorld(FunctionRef<void(StoppedWorld &)> Body) {
    Thread &Self = Thread::current();
    bool Won = false;
    Self.withRegistersSpilled([&] {
      StoppedWorld Hold;
      Won = get().tryStop(Self, Hold);
      if (!Won)
        return;
      Body(Hold);
      get().restart(Self);
    });
    return Won;
  }

  /// Step 3, from the thread's side.
  void arrive(Thread &Self) {
    Self.State.store(Thread::Status::Parked);
    if (Awaited.load() == &Self)
      Arrived.notifyOne();
  }

  /// Step 6, for a thread whose Stopped bit is set.
  void rejoin(Thread &Self) {
    STILL_ASSERT(Self.stopRequested(),
                 "only a thread that a stop has taken off the list rejoins it");
    Self.Waiting.store(true, std::memory_order_relaxed);
    arrive(Self);
    const uint32_t FirstOpening = Openings.load(std::memory_order_relaxed);
    uint64_t Deadline = 0;
    auto IsStarving = [&] {
      if (Openings.load(std::memory_order_relaxed) - FirstOpening <
          MissesBeforeStarving)
        return false;
      const uint64_t Now = os::nanoseconds();
      Deadline = Deadline != 0 ? Deadline : Now + NanosecondsBeforeStarving;
      return Now >= Deadline;
    };
    bool Joined = false;
    while (!Joined && !IsStarving()) {
      awaitOpening(Opened, IsStarving);
      Joined = tryJoin(Self);
    }
    if (!Joined) {
      Starving.fetch_add(1);
      do
        awaitOpening(OpenedForStarving, [] { return false; });
      while (!tryJoin(Self));
      if (Starving.fetch_sub(1) == 1)
        Fed.notifyAll();
    }
    Self.Waiting.store(false, std::memory_order_relaxed);
    Self.Owned->Locals.update();
  }

  void add(Thread &Self) {
    STILL_ASSERT(!isOpen(), "threads come and go with the gate closed");
    Self.IndexInWorld = All.size();
    All.push_back(&Self);
    Self.NextActive = std::exchange(Listed, &Self);
    Self.Attention.store(CanFenceAll ? 0 : Thread::MustFence,
                         std::memory_order_relaxed);
  }

  void remove(Thread &Leaving) {
    STILL_ASSERT(All[Leaving.IndexInWorld] == &Leaving,
                 "an attached thread knows its place");
    All[Leaving.IndexInWorld] = All.back();
    All.back()->IndexInWorld = Leaving.IndexInWorld;
    All.pop_back();
    for (Thread **Next = &Listed; *Next; Next = &(*Next)->NextActive)
      if (*Next == &Leaving) {
        *Next = Leaving.NextActive;
        break;
      }
    // Helpers must not keep alive a process whose own threads have all left.
    if (All.empty())
      phase::dismissHelpers();
  }

private:
  /// Helps with parallel phases until the gate has been seen open.
  void awaitOpening(Event &Queue, Event::Condition GiveUp) {
    phase::Seen LastPhase;
    auto Ready = [&] { return isOpen() || GiveUp(); };
    auto Wanted = [&] { return Ready() || phase::canJoin(LastPhase); };
    TimedWait Wait(RestartWaits);
    bool Slept = false;
    do {
      if (!(spinningPays() ? Event::spin(Wanted) : Event::yield(Wanted))) {
        Slept = true;
        Queue.sleep(Wanted);
      }
    } while (phase::tryJoin(LastPhase) || !Ready());
    Wait.finish(Slept);
    if (Slept && isOpen())
      Opened.notifyOne();
  }

  void awaitOpening() {
    awaitOpening(Opened, [] { return false; });
  }

  bool tryJoin(Thread &Self) {
    uintptr_t Head = Gate.load();
    if (Head == GateClosed)
      return false;
    // The stop that set the bit is over, and no other knows of this thread.
    const uint8_t Quiet = CanFenceAll ? 0 : Thread::MustFence;
    Self.Attention.store(Quiet, std::memory_order_relaxed);
    Self.State.store(Thread::Status::Running, std::memory_order_relaxed);
    while (Head != GateClosed) {
      Self.NextActive = reinterpret_cast<Thread *>(Head);
      if (Gate.compare_exchange_weak(Head,
                                     reinterpret_cast<uintptr_t>(&Self))) {
        Self.publishLimits();
        return true;
      }
    }
    Self.State.store(Thread::Status::Parked, std::memory_order_relaxed);
    Self.Attention.store(Quiet | Thread::Stopped, std::memory_order_relaxed);
    return false;
  }

  /// Runs \p Wait with the running thread \p Self parked.
  void stepAside(Thread &Self, FunctionRef<void()> Wait) {
    Self.withRegistersSpilled([&] {
      Self.Waiting.store(true, std::memory_order_relaxed);
      arrive(Self);
      Wait();
      Self.State.store(Thread::Status::Running);
      if (Self.Attention.load() & Thread::Stopped)
        rejoin(Self);
      Self.Waiting.store(false, std::memory_order_relaxed);
    });
  }

  void interruptListed(Thread &Self) {
    Active.clear();
    unsigned Competing = Opened.sleepers();
    for (Thread *Member = Listed; Member; Member = Member->NextActive) {
      Active.push_back(Member);
      if (Member != &Self) {
        Member->Attention.fetch_or(Thread::Stopped);
        Member->interrupt();
      }
      Competing += Member->isRunning() || Member->isWaiting();
    }
    setCompetingThreads(Competing);
  }

  void awaitArrivals(Thread &Self) {
    bool Fenced = !CanFenceAll;
    auto Fence = [&] {
      if (std::exchange(Fenced, true))
        return;
      os::fenceAllThreads();
      for (Thread *Member : Active)
        if (Member != &Self)
          Member->interrupt();
    };
    for (Thread *Member : Active) {
      if (Member == &Self)
        continue;
      auto HasArrived = [&] {
        Thread::Status Now = Member->State.load();
        if (Now == Thread::Status::Native && !Fenced) {
          Fence();
          Now = Member->State.load();
        }
        return Now != Thread::Status::Running;
      };
      if (HasArrived())
        continue;
      TimedWait Wait(SafepointWaits);
      bool MustSleep = !Event::spin(HasArrived);
      if (MustSleep) {
        Fence();
        sleepUntilArrival(*Member, HasArrived);
      }
      Wait.finish(MustSleep);
    }
  }

  void sleepUntilArrival(Thread &Late, Event::Condition HasArrived) {
    Awaited.store(&Late);
    const uint64_t Patience = PatienceMilliseconds.load();
    const uint64_t Deadline =
        os::nanoseconds() + (Patience * NanosecondsPerMillisecond);
    bool Arrival = false;
    for (uint64_t Now = 0; !Arrival && (Now = os::nanoseconds()) < Deadline;)
      Arrival = Arrived.sleep(HasArrived, Deadline - Now);
    if (!Arrival) {
      if (Patience != 0)
        reportLateThreads(Patience);
      Arrived.sleep(HasArrived);
    }
    Awaited.store(nullptr, std::memory_order_relaxed);
  }

  void reportLateThreads(uint64_t Milliseconds) const {
    for (const Thread *Member : Active)
      if (Member != &Thread::current() && Member->isRunning())
        report("thread %s (%s) has kept a collection waiting for %s ms; it may "
               "be blocked in a leaf or cooperative call",
               std::to_string(Member->Id).c_str(),
               os::threadName(Member->Id).c_str(),
               std::to_string(Milliseconds).c_str());
  }

  /// The world stays stopped across the fork, so that the child's heap is not
  /// caught in the middle of another thread's allocation or barrier.
  void beforeFork() {
    Thread &Self = Thread::current();
    bool WasRunning = Self.isRunning();
    if (!WasRunning)
      Self.attachOrStart();
    for (StoppedWorld Hold; !tryStop(Self, Hold);) {
    }
    ForkerWasRunning = WasRunning;
    moduleLock().lock();
  }

  void afterFork() {
    moduleLock().unlock();
    bool WasRunning = ForkerWasRunning;
    restart(Thread::current());
    if (!WasRunning)
      Thread::current().stopRunning();
  }

  void afterForkInChild() {
    Thread &Self = Thread::current();
    Self.Id = os::threadId();
    os::resetFutexesAfterFork();
    phase::forgetHelpers();
    resetCollectorAfterFork();
    for (Event *Queue : {&Opened, &OpenedForStarving, &Arrived, &Fed})
      Queue->resetAfterFork();
    Starving.store(0);
    Listed = nullptr;
    for (Thread *Member : std::vector(All))
      if (Member != &Self)
        Member->release();
    afterFork();
  }
};

void startRuntime() {
  // Not std::call_once: MinGW's needs thread-locals that clang cannot link to.
  [[maybe_unused]] static const bool Started = (World::get().start(), true);
}

bool tryStopTheWorld(FunctionRef<void(StoppedWorld &)> Body) {
  NoSafepointScope::assertAbsent();
  return World::tryStopTheWorld(Body);
}

std::span<Thread *const> StoppedWorld::threads() const {
  return World::get().All;
}

std::span<Thread *const> StoppedWorld::activeThreads() const {
  return World::get().Active;
}

void StoppedWorld::runParallel(unsigned MaxWorkers,
                               FunctionRef<void(unsigned)> Work) {
  STILL_ASSERT(isWorldStopped(), "a parallel phase is part of a stop");
  phase::run(MaxWorkers, Work);
}

void StoppedWorld::recruit() { phase::recruit(World::get().Opened); }

void timeStops() { World::get().TimesStops.store(true); }

void setSafepointPatience(uint64_t Milliseconds) {
  World::get().PatienceMilliseconds.store(
      std::min<uint64_t>(Milliseconds, INT32_MAX));
}

WorldLock::WorldLock() { World::get().close(); }
WorldLock::~WorldLock() { World::get().open(); }

bool isWorldHeld() { return !World::get().isOpen(); }
bool isWorldStopped() {
  return World::get().AllArrived.load(std::memory_order_relaxed);
}

// The moves of a thread that concern the world.

void Thread::enlist() { World::get().add(*this); }
void Thread::delist() { World::get().remove(*this); }

void Thread::park() {
  os::ErrorGuard Errors;
  withRegistersSpilled([&] { World::get().rejoin(*this); });
}

void Thread::resume() {
  // The write repeats the caller's, with a fence.
  State.store(Status::Running);
  if (Attention.load() & Stopped) {
    os::ErrorGuard Errors;
    World::get().rejoin(*this);
  }
}

void Thread::tellLeader() {
  State.store(Status::Native);
  // Having seen the bit, the thread needs no fence from the leader.
  if (Attention.load() & Stopped) {
    os::ErrorGuard Errors;
    World::get().arrive(*this);
  }
}

} // namespace stillpoint
