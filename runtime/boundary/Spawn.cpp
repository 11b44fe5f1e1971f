// Portable threads and futexes for languages.
#include "base/os/Futex.h"
#include "base/os/System.h"
#include "threads/Thread.h"

#include <stillpoint/threads.h>

using namespace stillpoint;

int still_spawn(void (*Body)(void *), void *Argument, uint64_t StackBytes) {
  return os::startThread(
      [=] {
        if (StackBytes == 0)
          Body(Argument);
        else
          still_run_on_stack(StackBytes, Body, Argument);
      },
      /*TakesSignals=*/true);
}

uint32_t still_usable_cores() { return os::usableCores(); }

void still_wait(void *Word, uint32_t Expected) {
  RuntimeScope Running;
  Thread::current().blocking(
      [&] { os::futexWait(*static_cast<os::FutexWord *>(Word), Expected); });
}

void still_wake(void *Word, uint32_t All) {
  (All ? os::futexWakeAll
       : os::futexWakeOne)(*static_cast<os::FutexWord *>(Word));
}
