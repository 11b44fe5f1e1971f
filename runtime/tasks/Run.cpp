// Starting a run: the choice of scheduler, and the teams kept between runs.

#include "base/Options.h"
#include "tasks/Carrier.h"

#include <stillpoint/threads.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <string_view>

using namespace stillpoint;
using namespace stillpoint::tasks;

namespace {

struct NamedScheduler {
  std::string_view Name;
  SchedulerFactory *Make;
};

/// The first is the default.
constexpr NamedScheduler Schedulers[] = {{"steal", makeStealScheduler},
                                         {"pool", makePoolScheduler},
                                         {"threads", makeThreadsScheduler}};
constexpr unsigned MaxTaskWorkers = 1024;

struct TeamKind {
  const NamedScheduler *Policy = nullptr;
  unsigned Size = 0;

  auto operator<=>(const TeamKind &) const = default;
};

std::optional<TeamKind> findTeamKind(const char *Name, unsigned Size) {
  std::string_view Wanted = Name ? Name : options().Scheduler.c_str();
  const NamedScheduler *Policy =
      !Name && Wanted.empty()
          ? Schedulers
          : std::ranges::find(Schedulers, Wanted, &NamedScheduler::Name);
  if (Policy == std::end(Schedulers))
    return std::nullopt;
  if (Size == 0)
    Size = options().Workers ? options().Workers : os::usableCores();
  return TeamKind{Policy, std::min(Size, MaxTaskWorkers)};
}

/// A team is lent to one run at a time, so runs on different threads, or one
/// within another, each have their own.
class TeamPool {
public:
  static TeamPool &get() {
    static TeamPool *const Pool = [] {
      os::atFork([] { get().Lock.lock(); }, [] { get().Lock.unlock(); },
                 [] {
                   get().Idle.clear(); // Their threads are gone.
                   get().Lock.unlock();
                 });
      return new TeamPool;
    }();
    return *Pool;
  }

  void choose(TeamKind Kind) {
    std::lock_guard Hold(Lock);
    Chosen = Kind;
  }

  int run(StillAction First, StillRef Environment, StillFailure &Failure) {
    std::unique_lock Hold(Lock);
    // The enclosing run already has a worker for each core.
    const TeamKind Kind{Chosen.Policy, Carrier::current() ? 1 : Chosen.Size};
    std::vector<Team *> &Available = Idle[Kind];
    Team *Lent = nullptr;
    if (!Available.empty()) {
      Lent = Available.back();
      Available.pop_back();
    }
    Hold.unlock();

    if (!Lent)
      Lent = new Team(*Kind.Policy->Make, Kind.Size);
    const int Cause = Lent->run(First, Environment, Failure);

    Hold.lock();
    Idle[Kind].push_back(Lent);
    return Cause;
  }

private:
  /// Guards the rest. No safepoint comes while it is held.
  std::mutex Lock;
  TeamKind Chosen = *findTeamKind(nullptr, 0);
  std::map<TeamKind, std::vector<Team *>> Idle;
};

} // namespace

int still_try_run(StillAction First, StillRef Environment,
                  StillFailure *Failure) {
  RuntimeScope Scope;
  StillFailure Ignored;
  return TeamPool::get().run(First, Environment, Failure ? *Failure : Ignored);
}

void still_run(StillAction First, StillRef Environment) {
  RuntimeScope Scope;
  StillFailure Failure;
  const int Cause = still_try_run(First, Environment, &Failure);
  if (Cause == STILL_FAILURE_EXCEPTION)
    still_raise(Failure.exception);
  if (Cause != 0)
    fatal("%s", Failure.message);
}

int still_set_scheduler(const char *Name, uint32_t Workers) {
  std::optional<TeamKind> Kind = findTeamKind(Name, Workers);
  if (Kind)
    TeamPool::get().choose(*Kind);
  return Kind.has_value();
}

int still_in_step() { return Carrier::Running != nullptr; }
