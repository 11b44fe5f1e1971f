// A language's own coroutines, on swapcontext.
// RUN: %stillc %s -o %t.exe && %stress %t.exe
// PLATFORMS: native aarch64

#include "../programs/Inputs/check.h"

#include <stillpoint/fibers.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 << 10, ROUNDS = 20 };

static ucontext_t outside, inside;
static StillStack *outer_stack;
static Ref produced;

static void switch_to(StillStack *stack, ucontext_t *from, ucontext_t *to) {
  still_stack_switch(stack, (void (*)(void *, void *))swapcontext, from, to);
}

static void produce(void) {
  for (Ref last = box(0);; last = box(last->value + 1)) {
    produced = box(10 * last->value);
    switch_to(outer_stack, &inside, &outside);
  }
}

int main(void) {
  void *memory = malloc(STACK_BYTES);
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = memory, .ss_size = STACK_BYTES};
  makecontext(&inside, produce, 0);
  outer_stack = still_stack_current();
  StillStack *stack = still_stack_register(memory, STACK_BYTES);
  Ref total = box(0);
  for (int i = 0; i < ROUNDS; ++i) {
    switch_to(stack, &outside, &inside);
    collect();
    total = box(total->value + produced->value);
  }
  EXPECT(total->value == 10 * ROUNDS * (ROUNDS - 1) / 2);
  still_stack_unregister(stack);
  free(memory);
  collect();
}
