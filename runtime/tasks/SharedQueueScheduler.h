// The part of a scheduler that keeps one queue for all the workers.
#ifndef STILLPOINT_RUNTIME_TASKS_SHAREDQUEUESCHEDULER_H
#define STILLPOINT_RUNTIME_TASKS_SHAREDQUEUESCHEDULER_H

#include "tasks/Scheduler.h"
#include "tasks/SpinLock.h"

#include <algorithm>
#include <deque>
#include <mutex>

namespace stillpoint::tasks {

class SharedQueueScheduler : public Scheduler {
public:
  void push(unsigned /*Worker*/, Task Ready) override {
    std::lock_guard Hold(Lock);
    Queue.push_back(Ready);
    ++PushedSinceCollection;
    Occupied.store(true, std::memory_order_relaxed);
  }

  bool retract(unsigned /*Worker*/, const Job &Forked) override {
    std::lock_guard Hold(Lock);
    auto Found = std::find_if(Queue.rbegin(), Queue.rend(),
                              [&](Task Ready) { return Ready.is(Forked); });
    if (Found == Queue.rend())
      return false;
    Queue.erase(std::prev(Found.base()));
    Occupied.store(!Queue.empty(), std::memory_order_relaxed);
    return true;
  }

  bool hasTasks() const override {
    return Occupied.load(std::memory_order_relaxed);
  }

  void visitRoots(StillRoots *Roots) override {
    size_t Count = Queue.size();
    if (still_visiting_young(Roots))
      Count = std::min(Count, PushedSinceCollection);
    std::for_each_n(Queue.rbegin(), Count, [&](Task &Ready) {
      still_visit(Roots, &Ready, Task::Words);
    });
    PushedSinceCollection = 0;
  }

protected:
  enum class End : uint8_t { Oldest, Newest };

  std::optional<Task> takeFrom(End Which) {
    std::lock_guard Hold(Lock);
    if (Queue.empty())
      return std::nullopt;
    Task Ready = Which == End::Oldest ? Queue.front() : Queue.back();
    Which == End::Oldest ? Queue.pop_front() : Queue.pop_back();
    Occupied.store(!Queue.empty(), std::memory_order_relaxed);
    return Ready;
  }

private:
  /// Guards the rest, though anybody may read Occupied.
  SpinLock Lock;
  std::atomic<bool> Occupied = false;
  size_t PushedSinceCollection = 0;
  std::deque<Task> Queue;
};

} // namespace stillpoint::tasks

#endif
