// Many threads run out of memory at once, again and again, and each handler has
// room for its exception. There are more threads than blocks kept for handlers.
// RUN: %stillc %s -o %t.exe
// RUN: env STILL_OPTIONS=max_heap=16M %run %t.exe 4
// RUN: env STILL_OPTIONS=max_heap=2M %run %t.exe 32

#include <stillpoint/gc.h>
#include <stillpoint/threads.h>

#include <pthread.h>
#include <stdlib.h>

enum { ROUNDS = 6, MOST_THREADS = 32, OUT_OF_MEMORY = 5 };

struct Cell {
  struct Cell STILL_GC *next;
  long payload[7];
};

static _Atomic int caught;

static int raise_out_of_memory(uint64_t bytes) {
  still_raise(still_alloc_tagged(OUT_OF_MEMORY, 0, 8));
}

static void run_away(void *unused) {
  for (struct Cell STILL_GC *volatile list = 0;;) {
    struct Cell STILL_GC *cell = still_alloc(1, sizeof cell->payload);
    cell->next = list;
    list = cell;
  }
}

static void count(StillRef exception, void *unused) {
  caught += still_tag(exception) == OUT_OF_MEMORY;
}

static void *serve(void *unused) {
  for (int i = 0; i < ROUNDS; i++)
    still_try(run_away, count, 0);
  return 0;
}

int main(int argc, char **argv) {
  const int thread_count = atoi(argv[1]);
  pthread_t threads[MOST_THREADS];
  still_on_out_of_memory(raise_out_of_memory);
  for (int i = 0; i < thread_count; i++)
    pthread_create(&threads[i], 0, serve, 0);
  for (int i = 0; i < thread_count; i++)
    pthread_join(threads[i], 0);
  return caught != thread_count * ROUNDS;
}
