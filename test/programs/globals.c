// References in globals. Clang gives an initialised global the type of its
// initialiser, and the optimiser splits, shrinks and merges them.
// RUN: %stress-test
// PLATFORMS: all

#include "Inputs/check.h"
#include <pthread.h>

typedef struct {
  int32_t key;
  Ref value;
} Entry;

Ref exported;
static Ref internal;
static Ref array[1000];
static Entry entries[40] = {{1}, [20] = {2}};
static struct {
  char name[5];
  Ref split;
  double scale;
  Ref apart;
} record = {"abc", .scale = 2};
static struct {
  int count;
  Ref items[];
} flexible = {3, {0, 0, 0}};
static struct Box sentinel = {.value = 7};
static Ref starts_static = (Ref)&sentinel;
static Entry *const literal = &(Entry){5};
static _Thread_local Ref per_thread;
static _Thread_local Entry per_thread_table[3];
static Ref from_constructor;

static void scalars(void) {
  exported = box(1);
  internal = box(2);
  collect();
  EXPECT(exported->value == 1 && internal->value == 2);
}

static void aggregates(void) {
  array[unknown(999)] = box(1);
  entries[unknown(20)].value = box(2);
  entries[unknown(39)].value = box(3);
  record.split = box(4);
  record.apart = box(5);
  flexible.items[unknown(2)] = box(6);
  literal->value = box(7);
  collect();
  EXPECT(array[999]->value == 1 && entries[20].value->value == 2);
  EXPECT(entries[39].value->value == 3 && record.split->value == 4);
  EXPECT(record.apart->value == 5 && flexible.items[2]->value == 6);
  EXPECT(literal->value->value == 7);
}

static Ref cached(void) {
  static Ref cache;
  if (!cache)
    cache = box(8);
  return cache;
}

static void function_static(void) {
  Ref first = cached();
  collect();
  EXPECT(cached() == first && first->value == 8);
}

static void static_object(void) {
  starts_static->next = box(9);
  collect();
  EXPECT(starts_static->value == 7 && sentinel.next->value == 9);
  starts_static = box(10);
  collect();
  EXPECT(starts_static->value == 10);
}

OPAQUE void assign(Ref *slot, int64_t value) { *slot = box(value); }

static void only_through_its_address(void) {
  static Ref hidden;
  assign(&hidden, 11);
  collect();
  EXPECT(hidden->value == 11);
}

static void *use_thread_locals(void *argument) {
  int64_t value = (intptr_t)argument;
  EXPECT(!per_thread);
  per_thread = box(value);
  assign(&per_thread_table[2].value, value + 1);
  collect();
  EXPECT(per_thread->value == value);
  EXPECT(per_thread_table[2].value->value == value + 1);
  return NULL;
}

static void thread_locals(void) {
  use_thread_locals((void *)10);
  pthread_t threads[3];
  for (intptr_t i = 0; i < 3; ++i)
    pthread_create(&threads[i], NULL, use_thread_locals, (void *)i);
  for (int i = 0; i < 3; ++i)
    pthread_join(threads[i], NULL);
  collect();
  EXPECT(per_thread->value == 10);
}

__attribute__((constructor)) static void before_main(void) {
  from_constructor = box(12);
  collect();
}

static void at_exit(void) {
  collect();
  EXPECT(from_constructor->value == 12);
}

__attribute__((destructor)) static void after_main(void) { at_exit(); }

static void outside_main(void) {
  at_exit();
  atexit(at_exit);
}

int main(int argc, char **argv) {
  CASE(scalars);
  CASE(aggregates);
  CASE(function_static);
  CASE(static_object);
  CASE(only_through_its_address);
  CASE(thread_locals);
  CASE(outside_main);
}
