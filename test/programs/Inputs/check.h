/* What the whole-program tests share. Each is a list of cases, and runs the one
 * that its argument names, or all of them. */
#ifndef STILLPOINT_TEST_CHECK_H
#define STILLPOINT_TEST_CHECK_H

#include <stillpoint/gc.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The optimiser can neither inline such a function nor see what it does. */
#ifdef _WIN32
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noinline, weak))
#endif

typedef struct Box STILL_GC *Ref;
struct Box {
  Ref next;
  int64_t value;
};

OPAQUE void fail(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
  fflush(stderr);
  _Exit(1);
}

#define EXPECT(condition)                                                      \
  ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

OPAQUE Ref box(int64_t value) {
  Ref result = (Ref)still_alloc(1, 8);
  result->value = value;
  return result;
}

/* A young collection under stress, which shows a missing barrier, and then a
 * full one. */
OPAQUE void collect(void) {
  static Ref volatile garbage;
  garbage = box(0);
  garbage = (Ref)0;
  (void)garbage;
  still_collect();
}

/* A number that the optimiser cannot know. */
OPAQUE int unknown(int number) {
  volatile int hidden = number;
  return hidden;
}

#define CASE(name)                                                             \
  ((argc < 2 || strcmp(argv[1], #name) == 0) ? name() : (void)0)

#endif
