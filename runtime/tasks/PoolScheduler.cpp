// scheduler=pool: the workers share one pool, and take its newest task.

#include "tasks/SharedQueueScheduler.h"

namespace stillpoint::tasks {
namespace {

class PoolScheduler final : public SharedQueueScheduler {
  std::optional<Task> take(unsigned /*Worker*/) override {
    return takeFrom(End::Newest);
  }
};

} // namespace

std::unique_ptr<Scheduler> makePoolScheduler(unsigned /*Workers*/) {
  return std::make_unique<PoolScheduler>();
}

} // namespace stillpoint::tasks
