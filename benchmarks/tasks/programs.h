/* Task programs. Each prints a result that no scheduler may change. */
#ifndef STILLPOINT_BENCHMARKS_TASKS_PROGRAMS_H
#define STILLPOINT_BENCHMARKS_TASKS_PROGRAMS_H

#include <stillpoint/gc.h>
#include <stillpoint/tasks.h>

#include <stdio.h>

/* The same sums on every processor. */
#pragma clang fp contract(off)

void cholesky(int size);
void fib(int size);
void mandelbrot(int size);
void nbody(int size);
void primes(int size);
void ring(int size);
void tree(int size);
void wavefront(int size);

static inline StillRef box(long long number) {
  long long STILL_GC *boxed = still_alloc(0, sizeof *boxed);
  *boxed = number;
  return boxed;
}

static inline long long unbox(StillRef boxed) {
  return *(long long STILL_GC *)boxed;
}

/* A step for each number below `size`, which puts an item under that number. */
typedef struct Batch STILL_GC *Batch;
struct Batch {
  StillTagsRef tags;
  StillItemsRef results;
  StillRef input;
  int size;
};

static inline void start_batch(StillRef environment) {
  Batch batch = environment;
  for (int i = 0; i < batch->size; ++i)
    still_putt(batch->tags, box(i));
}

static inline StillItemsRef run_batch(StillStep step, StillRef input,
                                      int size) {
  Batch batch = still_alloc(3, sizeof batch->size);
  batch->tags = still_tags();
  batch->results = still_items("results", NULL);
  batch->input = input;
  batch->size = size;
  still_prescribe(batch->tags, step, batch);
  still_run(start_batch, batch);
  return batch->results;
}

static inline long long sum_items(StillItemsRef items, int count) {
  long long sum = 0;
  for (int i = 0; i < count; ++i)
    sum += unbox(still_get(items, i, NULL));
  return sum;
}

#endif
