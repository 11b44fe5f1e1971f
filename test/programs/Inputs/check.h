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

static const char *wanted_case;
static int found_case;

static inline int is_wanted(const char *name, const char *argument) {
  wanted_case = argument;
  if (argument && strcmp(argument, name) != 0)
    return 0;
  return found_case = 1;
}

/* A misspelt name would otherwise run nothing, and pass. */
__attribute__((destructor)) static void expect_a_case(void) {
  if (wanted_case && !found_case)
    fail(__FILE__, __LINE__, "the argument names a case");
}

#define CASE(name)                                                             \
  (is_wanted(#name, argc < 2 ? NULL : argv[1]) ? name() : (void)0)

#endif
