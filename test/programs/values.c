// References in struct values. Clang passes small ones as integers, differently
// on each target.
// RUN: %stress-test
// PLATFORMS: all

#include "Inputs/check.h"
#include <stdarg.h>

typedef struct {
  Ref only;
} One;
typedef struct {
  Ref first, second;
} Two;
typedef struct {
  Ref items[2];
} ArrayOfTwo;
typedef struct {
  int64_t length;
  Ref data;
} Slice;
typedef struct {
  Ref data;
  double weight;
} Weighted;
typedef struct {
  int32_t kind;
  float scale;
  Ref data;
} Mixed;
typedef struct {
  unsigned flag : 1, kind : 7;
  Ref data;
} Bits;
typedef struct {
  One inner;
  char name[3];
} Nested;
typedef struct {
  Ref a;
  int64_t n;
  Ref b;
} Three;
typedef struct {
  Three rows[3];
  char tail;
} Large;
typedef union {
  Ref box;
  char STILL_GC *text;
} EitherReference;

// Passes a TYPE, whose FIELD is a reference, in and out of calls that collect.
#define ROUND_TRIP(TYPE, FIELD)                                                \
  OPAQUE TYPE make_##TYPE(int64_t value) {                                     \
    TYPE result;                                                               \
    memset(&result, 0, sizeof result);                                         \
    result.FIELD = box(value);                                                 \
    collect();                                                                 \
    return result;                                                             \
  }                                                                            \
  OPAQUE TYPE keep_##TYPE(TYPE value) {                                        \
    collect();                                                                 \
    return value;                                                              \
  }                                                                            \
  OPAQUE int64_t join_##TYPE(TYPE high, TYPE low) {                            \
    collect();                                                                 \
    return high.FIELD->value * 10 + low.FIELD->value;                          \
  }                                                                            \
  static void pass_##TYPE(void) {                                              \
    TYPE (*volatile indirect)(TYPE) = keep_##TYPE;                             \
    TYPE kept = indirect(keep_##TYPE(make_##TYPE(1)));                         \
    EXPECT(join_##TYPE(make_##TYPE(2), make_##TYPE(3)) == 23);                 \
    EXPECT(join_##TYPE(kept, make_##TYPE(4)) == 14);                           \
    TYPE chosen = unknown(0) ? kept : make_##TYPE(5);                          \
    collect();                                                                 \
    EXPECT(kept.FIELD->value == 1 && chosen.FIELD->value == 5);                \
  }

ROUND_TRIP(One, only)
ROUND_TRIP(Two, second)
ROUND_TRIP(ArrayOfTwo, items[1])
ROUND_TRIP(Slice, data)
ROUND_TRIP(Weighted, data)
ROUND_TRIP(Mixed, data)
ROUND_TRIP(Bits, data)
ROUND_TRIP(Nested, inner.only)
ROUND_TRIP(Three, b)
ROUND_TRIP(Large, rows[2].a)
ROUND_TRIP(EitherReference, box)

OPAQUE int64_t sum_pairs(Two a, Two b, Two c, Two d, Two e, One f) {
  collect();
  return a.first->value + b.second->value + c.first->value + d.second->value +
         e.first->value + f.only->value;
}

static void structs_past_the_registers(void) {
  Two pair = {box(1), box(10)};
  EXPECT(sum_pairs(pair, pair, pair, (Two){box(0), box(100)}, pair,
                   (One){box(1000)}) == 1113);
}

// The function never looks inside, so only its type says what it holds.
OPAQUE Slice forward_slice(void) {
  Slice slice = make_Slice(6);
  collect();
  return slice;
}

static void forwarded_unopened(void) {
  EXPECT(forward_slice().data->value == 6);
}

static void result_into_heap(void) {
  Two STILL_GC *small = still_alloc(2, 0);
  *small = make_Two(7);
  static const uint32_t refs[] = {0, 16};
  static const StillLayout layout = {.size = 24, .ref_count = 2, .refs = refs};
  Three STILL_GC *large = still_alloc_object(&layout, 0, 0);
  *large = make_Three(8);
  collect();
  EXPECT(keep_Two(*small).second->value == 7);
  EXPECT(keep_Three(*large).b->value == 8);
}

static void swapped_in_a_loop(void) {
  Two a = {box(1), box(2)}, b = {box(3), box(4)};
  for (int i = unknown(3); i > 0; --i) {
    Two old = a;
    collect();
    a = b;
    b = (Two){old.second, old.first};
  }
  EXPECT(a.first->value == 4 && b.first->value == 1);
}

OPAQUE int64_t sum_variadic(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int64_t sum = 0;
  while (count-- > 0) {
    collect();
    sum += va_arg(arguments, Ref)->value;
  }
  va_end(arguments);
  return sum;
}

static void variadic_references(void) {
  EXPECT(sum_variadic(9, box(1), box(2), box(3), box(4), box(5), box(6), box(7),
                      box(8), box(9)) == 45);
}

OPAQUE int64_t sum_variadic_structs(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  collect();
  Two pair = va_arg(arguments, Two);
  collect();
  Three triple = va_arg(arguments, Three);
  va_end(arguments);
  collect();
  return pair.second->value + triple.b->value;
}

static void variadic_structs(void) {
  EXPECT(sum_variadic_structs(2, make_Two(1), make_Three(2)) == 3);
}

int main(int argc, char **argv) {
  CASE(pass_One);
  CASE(pass_Two);
  CASE(pass_ArrayOfTwo);
  CASE(pass_Slice);
  CASE(pass_Weighted);
  CASE(pass_Mixed);
  CASE(pass_Bits);
  CASE(pass_Nested);
  CASE(pass_Three);
  CASE(pass_Large);
  CASE(pass_EitherReference);
  CASE(structs_past_the_registers);
  CASE(forwarded_unopened);
  CASE(result_into_heap);
  CASE(swapped_in_a_loop);
  CASE(variadic_references);
  CASE(variadic_structs);
}
