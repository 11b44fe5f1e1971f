// Every call keeps its ABI, and the caller's references, whoever the callee is.
// RUN: %stress-test-with-native
// PLATFORMS: all

#include "Inputs/check.h"
#include <errno.h>
#include <signal.h>

#define NAME(name) native_##name
#define ABI_DECLARE
#include "Inputs/abi.h"

#define NAME(name) OPAQUE managed_##name
#include "Inputs/abi.h"

#define DIRECT(function) function
#define INDIRECT(function) (*(__typeof__(&function) volatile[]){function})

#define CALL_ALL(HOW, side)                                                    \
  Ref a = box(1), b = box(2), c = box(3);                                      \
  EXPECT(HOW(side##_integers)(collect, -1, 200, -300, 60000, 1, -7, 1ll << 40, \
                              -2, 5, -9) == (1ll << 40) + 59887);              \
  EXPECT(HOW(side##_floats)(collect, .5f, 1, 2, 3, 4, 5, 6, 7, .25f, 8) ==     \
         36.75);                                                               \
  EXPECT(HOW(side##_narrow)(collect, 0x1ff) == -1);                            \
  EXPECT(HOW(side##_extended)(collect, 1.5L) == 3);                            \
  EXPECT(HOW(side##_doubleword)(collect, UINT64_MAX) == (__int128)1 << 64);    \
  EXPECT(HOW(side##_point)(collect, (Point){1, 2, 3}).z == 4);                 \
  Wide wide = {{1, [8] = 2}};                                                  \
  EXPECT(HOW(side##_wide)(collect, wide).words[8] == 3 && wide.words[8] == 2); \
  EXPECT(HOW(side##_variadic)(collect, 1, 1, 2.5) == 3.5);                     \
  EXPECT(HOW(side##_variadic)(collect, 9, 1, .5, 1, .5, 1, .5, 1, .5, 1, .5,   \
                              1, .5, 1, .5, 1, .5, 1, .5) == 13.5);            \
  EXPECT(a->value == 1 && b->value == 2 && c->value == 3)

static void to_managed(void) { CALL_ALL(DIRECT, managed); }
static void to_native(void) { CALL_ALL(DIRECT, native); }
static void indirectly_to_managed(void) { CALL_ALL(INDIRECT, managed); }
static void indirectly_to_native(void) { CALL_ALL(INDIRECT, native); }

OPAQUE int64_t digits(Ref a, Ref b, Ref c, Ref d, Ref e, Ref f, Ref g, Ref h,
                      Ref i, Ref j) {
  collect();
  int64_t result = 0;
  Ref all[] = {a, b, c, d, e, f, g, h, i, j};
  for (int k = 0; k < 10; ++k)
    result = result * 10 + all[k]->value;
  return result;
}

static void references_on_the_stack(void) {
  EXPECT(digits(box(1), box(2), box(3), box(4), box(5), box(6), box(7), box(8),
                box(9), box(0)) == 1234567890);
}

// The allocation's slow path must keep every kind of register.
static void numbers_live_over_allocation(void) {
  typedef double Vector __attribute__((vector_size(32)));
  Vector vector = {unknown(1), 2, 3, 4};
  long double extended = unknown(5);
  double scalar = unknown(6);
  Ref list = (Ref)0;
  for (int i = unknown(3); i > 0; --i) {
    Ref node = still_alloc(1, 8);
    node->next = list;
    list = node;
    vector += vector;
    extended += extended;
    scalar += scalar;
  }
  EXPECT(vector[0] == 8 && vector[3] == 32 && extended == 40 && scalar == 48);
  collect();
  EXPECT(list->next->next && !list->next->next->next);
}

static void inline_assembly(void) {
  Ref kept = box(1), out;
  __asm__ volatile("" : "=r"(out) : "0"(kept) : "memory");
  collect();
  __asm__ volatile("" : "+m"(out->value));
  __asm__ goto("" : : : : skipped);
  collect();
skipped:
  EXPECT(out == kept && out->value == 1);
}

OPAQUE int64_t is_odd(Ref counter, int64_t steps);

OPAQUE int64_t is_even(Ref counter, int64_t steps) {
  if (steps % 400000 == 0)
    counter = box(counter->value + 1);
  if (steps == 0)
    return counter->value;
  __attribute__((musttail)) return is_odd(counter, steps - 1);
}

OPAQUE int64_t is_odd(Ref counter, int64_t steps) {
  static int64_t (*volatile next)(Ref, int64_t) = is_even;
  __attribute__((musttail)) return next(counter, steps - 1);
}

static void guaranteed_tail_calls(void) {
  EXPECT(is_even(box(0), 2000000) == 6);
}

#ifndef _WIN32
OPAQUE __attribute__((preserve_most)) void keeps_most(void) { collect(); }
OPAQUE __attribute__((preserve_none)) Ref keeps_none(Ref a, Ref b) {
  keeps_most();
  return box(a->value + b->value);
}

static void other_conventions(void) {
  Ref a = box(1), b = box(2);
  keeps_most();
  EXPECT(keeps_none(a, b)->value == 3 && a->value + b->value == 3);
}
#else
static void other_conventions(void) {}
#endif

static void errno_survives(void) {
  errno = 0;
  (void)!strtoll("99999999999999999999", NULL, unknown(10));
  Ref result = box(1);
  EXPECT(errno == ERANGE && result->value == 1);
}

static volatile sig_atomic_t signalled;
static void on_signal(int number) { signalled = number; }

static void signal_handler(void) {
  Ref kept = box(1);
  signal(SIGINT, on_signal);
  raise(SIGINT);
  collect();
  EXPECT(signalled == SIGINT && kept->value == 1);
}

static void function_addresses(void) {
  EXPECT(INDIRECT(collect) == collect &&
         INDIRECT(native_point) == native_point);
  EXPECT(INDIRECT(atoi)("12") == 12);
  StillRef object = INDIRECT(still_alloc)(1, 8);
  INDIRECT(still_collect)();
  EXPECT(((Ref)object)->value == 0);
}

int main(int argc, char **argv) {
  CASE(to_managed);
  CASE(to_native);
  CASE(indirectly_to_managed);
  CASE(indirectly_to_native);
  CASE(references_on_the_stack);
  CASE(numbers_live_over_allocation);
  CASE(inline_assembly);
  CASE(guaranteed_tail_calls);
  CASE(other_conventions);
  CASE(errno_survives);
  CASE(signal_handler);
  CASE(function_addresses);
}
