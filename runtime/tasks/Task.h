// What schedulers queue.
#ifndef STILLPOINT_RUNTIME_TASKS_TASK_H
#define STILLPOINT_RUNTIME_TASKS_TASK_H

#include <stillpoint/tasks.h>

#include <atomic>
#include <cstdint>

namespace stillpoint::tasks {

class Carrier;

/// A heap object: one of the steps of a tag collection. Never changes.
struct Prescription {
  StillRef Environment;
  Prescription *Next;
  StillStep Step;
};

/// A fork. Its owner sets it up before queueing it, and reuses it after
/// joining.
struct Job {
  enum Status : uint8_t { Unfinished, Awaited, Finished };

  /// Null for the first step of a run.
  Carrier *Owner = nullptr;
  StillAction Action = nullptr;
  /// A hint that it has left the queue.
  std::atomic<bool> Started = false;
  /// The owner and the runner each exchange this once, so whichever is second
  /// knows it, and sees all that the first has done.
  std::atomic<Status> State = Unfinished;
};

/// Both words are roots. The collector ignores those outside the heap.
class Task {
public:
  enum Kind : uintptr_t { Step, Fork, Resume };
  static constexpr unsigned Words = 2;

  Task(const Prescription &Rule, StillRef Tag) : Task(&Rule, Step, Tag) {}
  Task(Job &Forked, StillRef Environment) : Task(&Forked, Fork, Environment) {}
  explicit Task(Carrier &Woken) : Task(&Woken, Resume, nullptr) {}

  Kind kind() const { return static_cast<Kind>(Subject & KindMask); }
  bool is(const Job &Forked) const {
    return Subject == (reinterpret_cast<uintptr_t>(&Forked) | Fork);
  }

  const Prescription &prescription() const { return subject<Prescription>(); }
  Job &job() const { return subject<Job>(); }
  Carrier &carrier() const { return subject<Carrier>(); }
  StillRef argument() const { return Argument; }

private:
  static constexpr uintptr_t KindMask = 3;

  Task(const void *Address, Kind What, StillRef Argument)
      : Subject(reinterpret_cast<uintptr_t>(Address) | What),
        Argument(Argument) {}

  template <typename T> T &subject() const {
    return *reinterpret_cast<T *>(Subject & ~KindMask);
  }

  uintptr_t Subject;
  StillRef Argument;
};

} // namespace stillpoint::tasks

#endif
