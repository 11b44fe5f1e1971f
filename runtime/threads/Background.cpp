#include "threads/Background.h"

#include "threads/Thread.h"

namespace stillpoint::gc {

void BackgroundThread::call() {
  if (State.exchange(Status::Called) != Status::Absent)
    Bell.notifyOne();
  else if (!os::startThread([this] { serve(); }, /*TakesSignals=*/false))
    State.store(Status::Absent);
}

void BackgroundThread::serve() {
  constexpr uint64_t LingerNanoseconds = 500'000'000;
  for (;;) {
    State.exchange(Status::Answered);
    {
      RuntimeScope Running;
      Job();
    }
    Bell.sleep([&] { return State.load() == Status::Called; },
               LingerNanoseconds);
    if (auto Seen = Status::Answered;
        State.compare_exchange_strong(Seen, Status::Absent))
      return;
  }
}

void BackgroundThread::resetAfterFork() {
  State.store(Status::Absent);
  Bell.resetAfterFork();
}

} // namespace stillpoint::gc
