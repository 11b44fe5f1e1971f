#include "threads/Phase.h"

#include "base/Assert.h"
#include "base/os/System.h"

#include <algorithm>
#include <utility>

namespace stillpoint::phase {
namespace {

/// Changed as a whole. The leader publishes a phase with release and workers
/// join with acquire; they leave with release and it waits with acquire.
struct alignas(8) Roster {
  uint32_t Serial;
  uint16_t Vacancies;
  uint16_t Inside;
};

struct alignas(CacheLineBytes) Phases {
  std::atomic<Roster> Current{};
  /// Written by the leader before it publishes, read by those who have joined.
  const FunctionRef<void(unsigned)> *Work = nullptr;
  unsigned Workers = 0;
  Event Emptied;

  /// Helpers are threads of the runtime's own, which exist only for phases.
  Event HelpWanted;
  /// A helper leaves when this differs from the value that it started with.
  std::atomic<uintptr_t> HelperGeneration = 0;
  /// The leader's.
  unsigned Helpers = 0;
  bool Recruited = false;
};

constinit Phases Shared;
constinit WaitStatistics PhaseEndWaits("phase end");
constinit WaitStatistics HelperWaits("helper");

bool hasRoom(Roster Now, Seen Last) {
  return Now.Vacancies != 0 && Now.Serial != Last.Serial;
}

template <typename ChangeFn> Roster changeRoster(ChangeFn Change) {
  Roster Old = Shared.Current.load(std::memory_order_relaxed);
  for (;;) {
    Roster New = Old;
    Change(New);
    if (Shared.Current.compare_exchange_weak(Old, New))
      return New;
  }
}

void runHelper(void *Generation) {
  auto Dismissed = [&] {
    return Shared.HelperGeneration.load() !=
           reinterpret_cast<uintptr_t>(Generation);
  };
  for (Seen Last; !Dismissed(); tryJoin(Last))
    Shared.HelpWanted.await([&] { return canJoin(Last) || Dismissed(); },
                            HelperWaits);
}

} // namespace

void run(unsigned MaxWorkers, FunctionRef<void(unsigned)> Work) {
  if (MaxWorkers <= 1) {
    Work(0);
    return;
  }
  STILL_ASSERT(Shared.Current.load().Vacancies == 0 &&
                   Shared.Current.load().Inside == 0,
               "phases neither nest nor overlap");
  Shared.Work = &Work;
  Shared.Workers = std::min<unsigned>(MaxWorkers, UINT16_MAX);
  Shared.Recruited = false;
  changeRoster([](Roster &R) {
    R.Serial = std::max(R.Serial + 1, 1U);
    R.Vacancies = Shared.Workers - 1;
  });
  Work(0);
  changeRoster([](Roster &R) { R.Vacancies = 0; });
  Shared.Emptied.await([] { return Shared.Current.load().Inside == 0; },
                       PhaseEndWaits);
}

void recruit(Event &Parked) {
  unsigned Wanted = Shared.Current.load().Vacancies;
  if (Wanted == 0 || std::exchange(Shared.Recruited, true))
    return;
  for (unsigned Left = std::min(Wanted, Parked.sleepers()); Left != 0;
       --Left, --Wanted)
    Parked.notifyOne();
  for (unsigned I = 0; I < std::min(Wanted, Shared.Helpers); ++I)
    Shared.HelpWanted.notifyOne();
  // If the system has no thread to spare, the leader does the work.
  auto *Generation = reinterpret_cast<void *>(Shared.HelperGeneration.load());
  while (Shared.Helpers < Wanted && os::startThread(runHelper, Generation))
    ++Shared.Helpers;
}

bool canJoin(Seen Last) { return hasRoom(Shared.Current.load(), Last); }

bool tryJoin(Seen &Last) {
  Roster Old = Shared.Current.load(std::memory_order_relaxed);
  do {
    if (!hasRoom(Old, Last))
      return false;
  } while (!Shared.Current.compare_exchange_weak(
      Old, {Old.Serial, static_cast<uint16_t>(Old.Vacancies - 1),
            static_cast<uint16_t>(Old.Inside + 1)}));
  Last.Serial = Old.Serial;
  STILL_ASSERT(Old.Vacancies < Shared.Workers, "only the leader is worker 0");
  (*Shared.Work)(Shared.Workers - Old.Vacancies);
  if (changeRoster([](Roster &R) { --R.Inside; }).Inside == 0)
    Shared.Emptied.notifyOne();
  return true;
}

void dismissHelpers() {
  Shared.Helpers = 0;
  Shared.HelperGeneration.fetch_add(1);
  Shared.HelpWanted.notifyAll();
}

void forgetHelpers() {
  Shared.Helpers = 0;
  Shared.HelpWanted.resetAfterFork();
}

} // namespace stillpoint::phase
