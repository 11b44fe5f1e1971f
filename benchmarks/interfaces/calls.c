/* Prints the nanoseconds that each kind of call from managed code takes. */
#include <stillpoint/gc.h>

#include <stdio.h>
#include <time.h>

enum { CALLS = 10000000 };

STILL_LEAF long leaf_add(long n);
long native_add(long n);
long native_read(const char *bytes);
long native_repeat(long (*callback)(long), long times);
long managed_add(long n);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

#define TIME(label, repeats, call)                                             \
  do {                                                                         \
    double start = now();                                                      \
    long n = 0;                                                                \
    for (long i = 0; i < repeats; i++)                                         \
      n = call;                                                                \
    printf("%s: %.3f ns\n", label, (now() - start) / CALLS);                   \
    if (n != CALLS)                                                            \
      return 1;                                                                \
  } while (0)

int main(void) {
  long (*volatile to_managed)(long) = managed_add;
  long (*volatile to_native)(long) = native_add;
  char STILL_GC *one = still_alloc(0, 1);
  *one = 1;
  TIME("leaf", CALLS, leaf_add(n));
  TIME("managed, in another file", CALLS, managed_add(n));
  TIME("managed, indirect", CALLS, to_managed(n));
  TIME("native", CALLS, native_add(n));
  TIME("native, indirect", CALLS, to_native(n));
  TIME("native, pinning an object", CALLS, n + native_read((char *)one));
  TIME("callback from native code", 1, native_repeat(managed_add, CALLS));
}
