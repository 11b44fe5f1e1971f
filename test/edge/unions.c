// Unions need no marks, and no optimisation shows a collection half of one.
// RUN: %edge-test
// PLATFORMS: all

#include "Inputs/edge.h"

enum { NIL, NUMBER, OBJECT };
struct Value {
  int tag;
  union {
    int64_t number;
    Ref object;
  } as;
};

static const uint32_t at_zero[] = {0};
static const StillLayout one = {.size = 8, .ref_count = 1, .refs = at_zero};
static const StillCase cases[] = {{0, 4, OBJECT, OBJECT, 8, &one}};
static const StillLayout layout = {.size = 16, .case_count = 1, .cases = cases};

STILL_LAYOUT(layout) struct Value accumulator;

/* LLVM would set the tag once, after the loop, if it could. */
OPAQUE void count_in_objects(struct Value *operand, int count) {
  for (int i = 0; i < count; i++) {
    Ref made = still_alloc(1, 8);
    made->value = i;
    accumulator.tag = OBJECT;
    accumulator.as.object = made;
    Ref step = still_alloc(1, 8);
    step->value = 1;
    step->next = made, made->next = step;
    operand->as.object->value += step->value;
    EXPECT(made->value == i + 1);
  }
}

static void tag_in_a_loop(void) { count_in_objects(&accumulator, 50); }

OPAQUE void copy_by_number(struct Value STILL_GC *to,
                           struct Value STILL_GC *from) {
  const int64_t payload = from->as.number;
  from->tag = NIL;
  churn();
  to->as.number = payload;
  to->tag = OBJECT;
}

static void copied_as_another_member(void) {
  struct Value STILL_GC *to = still_alloc_object(&layout, 0, 0);
  struct Value STILL_GC *from = still_alloc_object(&layout, 0, 0);
  churn();
  from->as.object = box(8);
  from->tag = OBJECT;
  copy_by_number(to, from);
  scrub();
  churn();
  EXPECT(to->as.object->value == 8);
}

STILL_LAYOUT(layout) struct Value stack[8];
static struct Value *top = stack;
OPAQUE void push(struct Value value) { *top++ = value; }
OPAQUE struct Value pop(void) { return *--top; }

static void passed_by_value(void) {
  push((struct Value){OBJECT, {.object = box(1)}});
  push((struct Value){NUMBER, {.number = 2}});
  push((struct Value){OBJECT, {.object = box(3)}});
  const struct Value held = pop();
  churn();
  EXPECT(held.as.object->value == 3 && pop().as.number == 2);
  EXPECT(pop().as.object->value == 1);
}

/* Only its first member shows in its type. */
static union {
  Ref object;
  int32_t small;
} mixed[4];

static void number_over_half_a_reference(void) {
  const int at = unknown(1);
  mixed[at].object = box(1);
  const int32_t low = mixed[at].small + 8;
  mixed[at].small = low;
  churn();
  EXPECT(mixed[unknown(1)].small == low);
}

int main(int argc, char **argv) {
  CASE(tag_in_a_loop);
  CASE(copied_as_another_member);
  CASE(passed_by_value);
  CASE(number_over_half_a_reference);
}
