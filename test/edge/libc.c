// References go to libc with a cast or without one.
// RUN: %edge-test
// RUN: %stillc -O2 -D_FORTIFY_SOURCE=2 -flto %s -o %t.exe && %stress %t.exe
// RUN: not --crash %t.exe overflow 2>&1 | FileCheck %s
// CHECK: buffer overflow detected

#define _GNU_SOURCE
#include "Inputs/edge.h"
#include <pthread.h>

static void result_of_strchr(void) {
  const char *value = strchr(text("key=value"), '=') + 1;
  churn();
  EXPECT(strcmp(value, "value") == 0);
}

static void builtins_with_no_cast(void) {
  Text copy = still_alloc(0, 8);
  strncpy(copy, "hello", unknown(3));
  churn();
  EXPECT(strlen(copy) == 3);
}

OPAQUE long first_token(void) { return atol(strtok((char *)text("1 2 3"), " ")); }

static void kept_by_strtok(void) {
  EXPECT(first_token() == 1);
  scrub();
  churn();
  EXPECT(atol(strtok(NULL, " ")) == 2);
}

static pthread_key_t key;
OPAQUE void set_specific(void) { pthread_setspecific(key, (void *)box(9)); }

static void thread_specific(void) {
  pthread_key_create(&key, NULL);
  set_specific();
  scrub();
  churn();
  EXPECT(((Ref)pthread_getspecific(key))->value == 9);
}

static void *successor(void *argument) {
  return (void *)box(((Ref)argument)->value + 1);
}

static void thread_result(void) {
  pthread_t thread;
  void *result = NULL;
  pthread_create(&thread, NULL, successor, (void *)box(1));
  for (int i = 0; i < 5; i++)
    churn();
  pthread_join(thread, &result);
  churn();
  EXPECT(((Ref)result)->value == 2);
}

struct Table {
  Ref slots[8];
};

OPAQUE void append_boxes(struct Table STILL_GC *table) {
  Ref fresh[] = {box(1), box(2)};
  mempcpy((void *)table->slots, fresh, unknown(sizeof fresh));
}

static void copied_by_mempcpy(void) {
  struct Table STILL_GC *table = still_alloc(8, 0);
  churn();
  append_boxes(table);
  scrub();
  churn();
  EXPECT(table->slots[0]->value == 1 && table->slots[1]->value == 2);
}

static int by_value(const void *a, const void *b) {
  Ref x = *(const Ref *)a, y = *(const Ref *)b;
  return (int)box(x->value - y->value)->value;
}

static void sorted(void) {
  enum { COUNT = 60 };
  Ref *slots = malloc(COUNT * sizeof(Ref));
  Ref STILL_GC *array = still_alloc(COUNT, 0);
  for (int i = 0; i < COUNT; i++) {
    slots[i] = box(i * 7 % COUNT);
    array[i] = box(i * 7 % COUNT);
  }
  qsort(slots, COUNT, sizeof(Ref), by_value);
  /* Through a pointer, it is native code like any other. */
  __typeof__(qsort) *volatile native = qsort;
  native((void *)array, COUNT, sizeof(Ref), by_value);
  churn();
  for (int i = 0; i < COUNT; i++)
    EXPECT(slots[i]->value == i && array[i]->value == i);
}

int main(int argc, char **argv) {
  static char small[16], large[64];
  if (argc > 1 && strcmp(argv[1], "overflow") == 0)
    return *(volatile char *)memcpy(small, large, unknown(24));
  CASE(result_of_strchr);
  CASE(builtins_with_no_cast);
  CASE(kept_by_strtok);
  CASE(thread_specific);
  CASE(thread_result);
  CASE(copied_by_mempcpy);
  CASE(sorted);
}
