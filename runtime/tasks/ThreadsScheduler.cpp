// scheduler=threads: each step is a lightweight thread, which gets its stack
// when it first runs. The threads run in the order that they became ready.

#include "tasks/SharedQueueScheduler.h"

namespace stillpoint::tasks {
namespace {

class ThreadsScheduler final : public SharedQueueScheduler {
  std::optional<Task> take(unsigned /*Worker*/) override {
    return takeFrom(End::Oldest);
  }
  bool hasStackPerStep() const override { return true; }
};

} // namespace

std::unique_ptr<Scheduler> makeThreadsScheduler(unsigned /*Workers*/) {
  return std::make_unique<ThreadsScheduler>();
}

} // namespace stillpoint::tasks
