/* Lets one source file build for Stillpoint or, with -DBOEHM, for Boehm's
 * collector; BOEHM_INTERIOR is then 1 or 0. */
#ifndef HEAP_H
#define HEAP_H

#ifdef BOEHM
#define GC_THREADS
#include <gc.h>
#define STILL_GC
#define still_alloc(refs, bytes)                                               \
  ((refs) ? GC_MALLOC((refs) * sizeof(void *) + (bytes))                       \
          : GC_MALLOC_ATOMIC(bytes))

__attribute__((constructor)) static void start_boehm(void) {
  GC_set_all_interior_pointers(BOEHM_INTERIOR);
  GC_INIT();
  GC_start_mark_threads();
}
#else
#include <stillpoint/gc.h>
#endif

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 64 };

/* Calls `work` with each number below `count`, each on a thread of its own. */
static inline void run_threads(long count, void *(*work)(void *)) {
  pthread_t threads[MAX_THREADS];
  if (count < 1 || count > MAX_THREADS)
    abort();
  for (long id = 1; id < count; id++)
    pthread_create(&threads[id], 0, work, (void *)id);
  work(0);
  for (long id = 1; id < count; id++)
    pthread_join(threads[id], 0);
}

#endif
