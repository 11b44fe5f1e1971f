// Stands between the runtime and the system, through the linker's --wrap.
#include "Harness.h"

#include <atomic>
#include <cerrno>

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

namespace stillpoint::test {
namespace {

struct FaultSource {
  bool strikes() {
    const unsigned Every = Period.load(std::memory_order_relaxed);
    if (Every == 0 ||
        Calls.fetch_add(1, std::memory_order_relaxed) % Every != 0)
      return false;
    Struck.fetch_add(1, std::memory_order_relaxed);
    return true;
  }

  std::atomic<unsigned> Period, Calls, Struck;
};

FaultSource Commits, FutexWaits, ThreadStarts;

} // namespace

void injectFaults(Faults Wanted) {
  Commits.Period = Wanted.Commit;
  FutexWaits.Period = Wanted.FutexWait;
  ThreadStarts.Period = Wanted.ThreadStart;
}

Faults injectedFaults() {
  return {Commits.Struck, FutexWaits.Struck, ThreadStarts.Struck};
}

extern "C" {

int __real_mprotect(void *, size_t, int);
int __wrap_mprotect(void *Address, size_t Bytes, int Protection) {
  if (!Commits.strikes())
    return __real_mprotect(Address, Bytes, Protection);
  errno = ENOMEM;
  return -1;
}

long __real_syscall(long, ...);
long __wrap_syscall(long Number, long A, long B, long C, long D) {
  if (Number == SYS_futex && static_cast<int>(B) == FUTEX_WAIT_PRIVATE &&
      FutexWaits.strikes())
    return 0;
  return __real_syscall(Number, A, B, C, D);
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *,
                          void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *Handle, const pthread_attr_t *Attributes,
                          void *(*Main)(void *), void *Argument) {
  return ThreadStarts.strikes()
             ? EAGAIN
             : __real_pthread_create(Handle, Attributes, Main, Argument);
}
}

} // namespace stillpoint::test
