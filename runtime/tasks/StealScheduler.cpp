// scheduler=steal: each worker runs its own newest task, depth first. An idle
// one takes another's oldest, which tends to be the largest.

#include "base/sync/WorkDeque.h"
#include "tasks/Scheduler.h"

#include <algorithm>
#include <vector>

namespace stillpoint::tasks {
namespace {

class StealScheduler final : public Scheduler {
public:
  explicit StealScheduler(unsigned Workers) : Lanes(Workers) {}

  void push(unsigned Worker, Task Ready) override {
    Lane &Own = Lanes[Worker];
    ++Own.PushedSinceCollection;
    Own.Tasks.push(Ready);
  }

  std::optional<Task> take(unsigned Worker) override {
    return Lanes[Worker].Tasks.pop();
  }

  std::optional<Task> steal(unsigned Worker) override {
    size_t &Victim = Lanes[Worker].Victim;
    for (size_t Tries = 0; Tries < Lanes.size(); ++Tries) {
      if (std::optional<Task> Stolen =
              Lanes[(Worker + Victim) % Lanes.size()].Tasks.steal())
        return Stolen;
      ++Victim;
    }
    return std::nullopt;
  }

  bool retract(unsigned Worker, const Job &Forked) override {
    std::optional<Task> Newest = take(Worker);
    if (Newest && Newest->is(Forked)) [[likely]]
      return true;
    if (Newest)
      push(Worker, *Newest);
    return false;
  }

  bool hasTasks() const override {
    return std::ranges::any_of(
        Lanes, [](const Lane &Each) { return !Each.Tasks.empty(); });
  }

  void visitRoots(StillRoots *Roots) override {
    for (Lane &Each : Lanes) {
      Each.Tasks.releaseOutgrown();
      Each.Tasks.visitNewest(
          still_visiting_young(Roots) ? Each.PushedSinceCollection : SIZE_MAX,
          [&](void *Words) { still_visit(Roots, Words, Task::Words); });
      Each.PushedSinceCollection = 0;
    }
  }

private:
  /// Other workers only steal from it.
  struct Lane {
    WorkDeque<Task> Tasks;
    size_t PushedSinceCollection = 0;
    /// How many lanes further on the last steal succeeded.
    size_t Victim = 0;
  };

  std::vector<Lane> Lanes;
};

} // namespace

std::unique_ptr<Scheduler> makeStealScheduler(unsigned Workers) {
  return std::make_unique<StealScheduler>(Workers);
}

} // namespace stillpoint::tasks
