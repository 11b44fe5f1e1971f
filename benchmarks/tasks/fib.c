/* Fibonacci with a fork at every call. */
#include "programs.h"

/* Its argument is replaced by its result. */
static void compute(StillRef environment) {
  long long STILL_GC *number = environment;
  if (*number < 2)
    return;
  StillRef forked = box(*number - 1);
  still_fork(compute, forked);
  *number -= 2;
  compute(number);
  still_join(compute, forked);
  *number += unbox(forked);
}

void fib(int size) {
  StillRef number = box(size);
  still_run(compute, number);
  printf("fib %lld\n", unbox(number));
}
