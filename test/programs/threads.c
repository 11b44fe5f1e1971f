// Threads that block, spin, start and exit while others collect. A case that
// delays a collection hangs.
// RUN: %stress-test-with-native
// PLATFORMS: all

#include "Inputs/check.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#ifdef _WIN32
#include <io.h>
#define pipe(ends) _pipe(ends, 64, 0)
#else
#include <unistd.h>
#endif

void native_call(void (*hook)(void));

static atomic_int started, released;
static void (*task)(void);

static void *run_task(void *unused) {
  Ref held = box(1);
  started = 1;
  task();
  EXPECT(held->value == 1);
  return unused;
}

// Collects while another thread is inside `waiter`, until `release` ends that.
static void collect_during(void (*waiter)(void), void (*release)(void)) {
  started = released = 0;
  task = waiter;
  pthread_t thread;
  pthread_create(&thread, NULL, run_task, NULL);
  while (!started)
    sched_yield();
  for (int i = 0; i < 4; ++i) {
    sched_yield();
    collect();
  }
  release();
  pthread_join(thread, NULL);
}

static int ends[2];

static void read_into_the_heap(void) {
  char STILL_GC *buffer = still_alloc(0, 8);
  EXPECT(read(ends[0], (char *)buffer + 1, 2) == 2);
  collect();
  EXPECT(buffer[1] == 'o' && buffer[2] == 'k');
}

static void write_to_pipe(void) { EXPECT(write(ends[1], "ok", 2) == 2); }

static void blocked_in_read(void) {
  EXPECT(pipe(ends) == 0);
  collect_during(read_into_the_heap, write_to_pipe);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void unlock(void) { pthread_mutex_unlock(&mutex); }

static void lock_indirectly(void) {
  int (*volatile lock)(pthread_mutex_t *) = pthread_mutex_lock;
  lock(&mutex);
  unlock();
}

static void blocked_on_a_mutex(void) {
  pthread_mutex_lock(&mutex);
  collect_during(lock_indirectly, unlock);
}

static void set_released(void) { released = 1; }

static void spin(void) {
  while (!atomic_load_explicit(&released, memory_order_relaxed))
    ;
}

static void spin_with_two_entries(void) {
  if (unknown(1))
    goto second;
first:
  if (released)
    return;
second:
  if (released != 1)
    goto first;
}

static void spin_counting(void) {
  for (uint64_t i = 0; i < UINT64_MAX && !released; ++i)
    ;
}

OPAQUE void spin_by_tail_call(void) {
  if (!released) __attribute__
    ((musttail)) return spin_by_tail_call();
}

OPAQUE int branch_out(int depth) {
  return depth == 0 || released
             ? 1
             : branch_out(depth - 1) ^ branch_out(depth - 1) * 3;
}

static void spin_by_recursion(void) { unknown(branch_out(100)); }

static void spin_over_leaf_calls(void) {
  while (!unknown(released))
    ;
}

static void spinning(void) {
  collect_during(spin, set_released);
  collect_during(spin_with_two_entries, set_released);
  collect_during(spin_counting, set_released);
  collect_during(spin_by_tail_call, set_released);
  collect_during(spin_by_recursion, set_released);
  collect_during(spin_over_leaf_calls, set_released);
}

static void nest(void) {
  static _Thread_local int depth;
  Ref held = box(++depth);
  native_call(depth < 5 ? nest : spin);
  EXPECT(held->value == depth--);
}

static void nested_callbacks(void) { collect_during(nest, set_released); }

// Each thread starts two more, and sums what they leave in the heap.
typedef struct {
  int depth;
  Ref result;
} Job;

static void *fork_and_join(void *argument) {
  Job *job = argument;
  job->result = box(1);
  if (job->depth == 0)
    return NULL;
  pthread_t threads[2];
  Job children[2] = {{job->depth - 1}, {job->depth - 1}};
  for (int i = 0; i < 2; ++i)
    pthread_create(&threads[i], NULL, fork_and_join, &children[i]);
  for (int i = 0; i < 2; ++i) {
    pthread_join(threads[i], NULL);
    job->result = box(job->result->value + children[i].result->value);
  }
  return NULL;
}

static void starting_and_exiting(void) {
  Job root = {3};
  fork_and_join(&root);
  EXPECT(root.result->value == 15);
}

static pthread_key_t key;
static int64_t destroyed;

static void destroy_key(void *value) {
  Ref held = box((intptr_t)value);
  collect();
  destroyed = held->value;
}

static void set_key(void) { pthread_setspecific(key, (void *)9); }

static void allocating_as_the_thread_ends(void) {
  pthread_key_create(&key, destroy_key);
  collect_during(set_key, set_released);
  collect();
  EXPECT(destroyed == 9);
}

int main(int argc, char **argv) {
  CASE(blocked_in_read);
  CASE(blocked_on_a_mutex);
  CASE(spinning);
  CASE(nested_callbacks);
  CASE(starting_and_exiting);
  CASE(allocating_as_the_thread_ends);
}
