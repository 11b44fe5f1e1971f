/* The main function of all three languages. It is native code.
 *
 *   PROGRAM [THREADS [JOBS [SIZE]]]
 *
 * Shares the jobs among the threads, and prints the sum of their results. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* The compiled program. Calling it is all that a thread has to do. */
int64_t job(int64_t seed, int64_t size);

enum { MAX_THREADS = 64 };
static int64_t jobs, size;
static _Atomic int64_t next_job, total;

static void *work(void *unused) {
  for (int64_t seed; (seed = next_job++) < jobs;)
    total += job(seed, size);
  return unused;
}

int main(int argc, char **argv) {
  int count = argc > 1 ? atoi(argv[1]) : 2;
  jobs = argc > 2 ? atoll(argv[2]) : 100;
  size = argc > 3 ? atoll(argv[3]) : 1000;
  if (count < 1 || count > MAX_THREADS || jobs < 1 || size < 1) {
    fprintf(stderr, "usage: %s [THREADS [JOBS [SIZE]]], with 1 to %d threads\n",
            argv[0], MAX_THREADS);
    return 2;
  }
  pthread_t threads[MAX_THREADS];
  for (int i = 0; i < count; ++i)
    pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < count; ++i)
    pthread_join(threads[i], NULL);
  printf("%lld\n", (long long)total);
}
