// Atomic references, which Clang turns into operations on integers.
// RUN: %stress-test
// PLATFORMS: all

#include "Inputs/check.h"
#include <pthread.h>
#include <stdatomic.h>

#pragma clang diagnostic ignored "-Watomic-alignment"

typedef _Atomic(Ref) AtomicRef;

// An object that has left the nursery, so that stores need their barrier.
static Ref old_box(void) {
  Ref result = box(0);
  collect();
  return result;
}

#define EXERCISE_C11(cell)                                                     \
  do {                                                                         \
    atomic_store(cell, box(1));                                                \
    Ref loaded = atomic_load(cell);                                            \
    collect();                                                                 \
    EXPECT(loaded->value == 1);                                                \
    Ref replaced = atomic_exchange(cell, box(2));                              \
    collect();                                                                 \
    EXPECT(replaced == loaded);                                                \
    Ref expected = loaded;                                                     \
    EXPECT(!atomic_compare_exchange_strong(cell, &expected, box(3)));          \
    collect();                                                                 \
    EXPECT(expected->value == 2);                                              \
    EXPECT(atomic_compare_exchange_strong(cell, &expected, box(4)));           \
    collect();                                                                 \
    EXPECT((*(cell))->value == 4);                                             \
    *(cell) = box(5);                                                          \
    collect();                                                                 \
    EXPECT(atomic_load_explicit(cell, memory_order_acquire)->value == 5);      \
  } while (0)

static void c11_in_the_heap(void) {
  AtomicRef STILL_GC *cell = still_alloc(1, 0);
  EXERCISE_C11(cell);
}

static void c11_in_a_global(void) {
  static AtomicRef cell;
  EXERCISE_C11(&cell);
}

static void c11_on_the_stack(void) {
  AtomicRef cell;
  EXERCISE_C11(&cell);
}

OPAQUE void publish(Ref cell, Ref value, int order) {
  __atomic_store_n(&cell->next, value, order);
}

OPAQUE void transfer(Ref to, Ref from) {
  __atomic_store_n(&to->next, __atomic_load_n(&from->next, __ATOMIC_ACQUIRE),
                   __ATOMIC_RELEASE);
}

static void gnu_builtins(void) {
  Ref cell = old_box(), other = old_box();
  publish(cell, box(1), unknown(__ATOMIC_RELEASE));
  transfer(other, cell);
  collect();
  EXPECT(other->next->value == 1);
  Ref fresh = box(2);
  Ref previous = __atomic_exchange_n(&cell->next, fresh, __ATOMIC_ACQ_REL);
  collect();
  EXPECT(previous->value == 1 && cell->next == fresh);
  while (!__atomic_compare_exchange_n(&cell->next, &previous, box(3), 1,
                                      __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
    collect();
  collect();
  EXPECT(cell->next->value == 3);
}

static void sync_builtins(void) {
  Ref cell = old_box();
  EXPECT(__sync_bool_compare_and_swap(&cell->next, (Ref)0, box(1)));
  collect();
  Ref seen = __sync_val_compare_and_swap(&cell->next, cell->next, box(2));
  collect();
  Ref last = __sync_lock_test_and_set(&cell->next, box(3));
  collect();
  EXPECT(seen->value == 1 && last->value == 2 && cell->next->value == 3);
}

static void struct_of_one_reference(void) {
  typedef struct {
    Ref only;
  } One;
  static _Atomic One cell;
  cell = (One){box(1)};
  collect();
  One previous = atomic_exchange(&cell, ((One){box(2)}));
  collect();
  One current = cell;
  collect();
  EXPECT(previous.only->value == 1 && current.only->value == 2);
}

static void numbers_beside_references(void) {
  Ref counter = box(1);
  __atomic_fetch_add(&counter->value, box(2)->value, __ATOMIC_RELAXED);
  collect();
  EXPECT(__atomic_exchange_n(&counter->value, 0, __ATOMIC_RELAXED) == 3);
}

enum { THREADS = 3, PUSHES = 20 };
static AtomicRef STILL_GC *top;

static void *push_and_pop(void *popped) {
  for (int i = 1; i <= PUSHES; ++i) {
    Ref node = box(i), seen = atomic_load(top);
    do
      node->next = seen;
    while (!atomic_compare_exchange_weak(top, &seen, node));
    if (i % 2)
      continue;
    seen = atomic_load(top);
    while (!atomic_compare_exchange_weak(top, &seen, seen->next))
      ;
    *(int64_t *)popped += seen->value;
  }
  return NULL;
}

static void lock_free_stack(void) {
  top = still_alloc(1, 0);
  pthread_t threads[THREADS];
  int64_t popped[THREADS] = {0}, total = 0;
  for (int i = 0; i < THREADS; ++i)
    pthread_create(&threads[i], NULL, push_and_pop, &popped[i]);
  for (int i = 0; i < THREADS; ++i) {
    pthread_join(threads[i], NULL);
    total += popped[i];
  }
  for (Ref node = *top; node; node = node->next)
    total += node->value;
  EXPECT(total == THREADS * PUSHES * (PUSHES + 1) / 2);
}

static void stepping_a_cursor(void) {
  static _Atomic(int64_t STILL_GC *) cursor;
  int64_t STILL_GC *numbers = still_alloc(0, 16);
  numbers[1] = 7;
  cursor = numbers;
  atomic_fetch_add(&cursor, 1);
  int64_t STILL_GC *second = atomic_fetch_sub(&cursor, 1);
  collect();
  EXPECT(*second == 7 && cursor == numbers);
}

#ifdef __x86_64__
__attribute__((noinline, target("cx16")))
#endif
static void reference_with_a_count(void) {
  typedef struct {
    Ref top;
    int64_t changes;
  } Counted;
  static const uint32_t first[] = {0};
  static const StillLayout aligned_pair = {16, STILL_LAYOUT_ALIGN_16, 1, 0,
                                           first};
  _Atomic(Counted) STILL_GC *cell = still_alloc_object(&aligned_pair, 0, 0);
  collect();
  Counted expected = atomic_load(cell);
  EXPECT(
      atomic_compare_exchange_strong(cell, &expected, ((Counted){box(1), 1})));
  collect();
  Counted found = atomic_load(cell);
  collect();
  EXPECT(found.top->value == 1 && found.changes == 1);
}

int main(int argc, char **argv) {
  CASE(stepping_a_cursor);
  CASE(reference_with_a_count);
  CASE(c11_in_the_heap);
  CASE(c11_in_a_global);
  CASE(c11_on_the_stack);
  CASE(gnu_builtins);
  CASE(sync_builtins);
  CASE(struct_of_one_reference);
  CASE(numbers_beside_references);
  CASE(lock_free_stack);
}
