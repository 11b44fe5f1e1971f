// Portable threads and futexes for languages.
#include "os/Futex.h"
#include "os/System.h"
#include "threads/Thread.h"

#include <stillpoint/threads.h>

using namespace stillpoint;

int still_spawn(void (*Body)(void *), void *Argument, uint64_t StackBytes) {
  struct Start {
    void (*Body)(void *);
    void *Argument;
    uint64_t StackBytes;
  };
  auto Run = [](void *Erased) {
    const Start Copy = *static_cast<Start *>(Erased);
    delete static_cast<Start *>(Erased);
    if (Copy.StackBytes == 0)
      Copy.Body(Copy.Argument);
    else
      still_run_on_stack(Copy.StackBytes, Copy.Body, Copy.Argument);
  };
  auto *Message = new Start{Body, Argument, StackBytes};
  if (os::startThread(Run, Message, /*TakesSignals=*/true))
    return 1;
  delete Message;
  return 0;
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
