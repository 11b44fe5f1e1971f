// Deep stacks, exceptions through them, fibers, and the reports of overflow.
// RUN: %stillc -g %s -o %t.exe
// RUN: env STILL_OPTIONS=nursery=64K %run %t.exe deep
// RUN: %stress %t.exe raises && %stress %t.exe generators
// RUN: %run %t.exe many_fibers
// RUN: %run %t.exe handled_overflow
// RUN: not %run %t.exe overflow 2>&1 | FileCheck %s
// RUN: not %run %t.exe fiber_overflow 2>&1 | FileCheck %s
// CHECK: stillpoint: stack overflow in thread
// CHECK: more of the same
// RUN: not %run %t.exe uncaught 2> %t.err
// RUN: FileCheck %s --check-prefix=UNCAUGHT < %t.err
// UNCAUGHT: nothing caught -1
// UNCAUGHT: stillpoint: uncaught exception
// RUN: %if native %{ grep "#0 raise_from at .*stacks.c:" %t.err %}
// PLATFORMS: all

#include "../programs/Inputs/check.h"

#include <stillpoint/fibers.h>
#include <stillpoint/threads.h>

/* Each frame keeps a root, and collections run on the way down and up. */
OPAQUE int64_t descend(int64_t depth, Ref *outermost) {
  if (depth == 0) {
    *outermost = box(77);
    return 0;
  }
  Ref own = box(depth);
  const int64_t below = descend(depth - 1, outermost);
  return below + own->value + box(0)->value;
}

static void run_deep(void *unused) {
  enum { DEPTH = 1000000 };
  Ref outermost = 0;
  EXPECT(descend(DEPTH, &outermost) == (int64_t)DEPTH * (DEPTH + 1) / 2);
  EXPECT(outermost->value == 77);
}

static void deep(void) { still_run_on_stack(256 << 20, run_deep, 0); }

OPAQUE int64_t raise_from(int depth) {
  Ref own = box(depth);
  if (depth == 0)
    still_raise(box(-1));
  return raise_from(depth - 1) + own->value;
}

static int64_t caught;
static void raise_deeply(void *unused) { raise_from(60); }
static void count_caught(StillRef exception, void *unused) {
  collect();
  caught -= ((Ref)exception)->value;
}

/* The frames that a raise returns to lie under watermarks. */
OPAQUE int64_t catch_on_the_way_up(int depth) {
  Ref own = box(depth);
  const int64_t below = depth ? catch_on_the_way_up(depth - 1) : 0;
  if (depth % 25 == 0)
    EXPECT(still_try(raise_deeply, count_caught, 0));
  return below + own->value;
}

static void raises(void) {
  EXPECT(catch_on_the_way_up(100) == 5050);
  EXPECT(caught == 5);
}

static void show_uncaught(StillRef exception) {
  collect();
  fprintf(stderr, "nothing caught %d\n", (int)((Ref)exception)->value);
}

static void uncaught(void) {
  still_on_uncaught(show_uncaught);
  still_run_on_stack(1 << 20, raise_deeply, 0);
}

/* Yields the running total of what it is given. */
static StillRef accumulate(StillRef environment, StillRef value) {
  Ref total = environment;
  while (value) {
    total = box(total->value + ((Ref)value)->value);
    value = still_fiber_suspend(total);
  }
  return total;
}

static void run_generators(int count, int rounds, uint64_t stack_bytes) {
  StillFiber **fibers = malloc(count * sizeof *fibers);
  for (int i = 0; i < count; ++i)
    fibers[i] = still_fiber_create(accumulate, box(i), stack_bytes);
  for (int round = 1; round <= rounds; ++round)
    for (int i = 0; i < count; ++i)
      EXPECT(((Ref)still_fiber_resume(fibers[i], box(2)))->value ==
             i + 2 * round);
  collect();
  for (int i = 0; i < count; ++i) {
    if (i % 2) {
      EXPECT(((Ref)still_fiber_resume(fibers[i], 0))->value == i + 2 * rounds);
      EXPECT(still_fiber_finished(fibers[i]));
    }
    still_fiber_destroy(fibers[i]);
  }
  free(fibers);
}

static void generators(void) { run_generators(10, 10, 0); }
static void many_fibers(void) { run_generators(500, 20, 64 << 10); }

OPAQUE int64_t recurse_for_ever(int64_t depth) {
  return unknown(1) ? recurse_for_ever(depth + 1) ^ unknown(2) * depth : 0;
}

static void overflow(void) { recurse_for_ever(0); }

static StillRef overflow_in_fiber(StillRef environment, StillRef value) {
  overflow();
  return 0;
}

static void fiber_overflow(void) {
  still_fiber_resume(still_fiber_create(overflow_in_fiber, 0, 0), 0);
}

static void raise_overflow(void) { still_raise(box(-9)); }
static void try_overflow(void *unused) { overflow(); }

static void handled_overflow(void) {
  still_on_stack_overflow(raise_overflow);
  for (int i = 0; i < 2; ++i)
    EXPECT(still_try(try_overflow, count_caught, 0));
  EXPECT(caught == 18);
}

int main(int argc, char **argv) {
  CASE(deep);
  CASE(raises);
  CASE(uncaught);
  CASE(generators);
  CASE(many_fibers);
  CASE(overflow);
  CASE(fiber_overflow);
  CASE(handled_overflow);
}
