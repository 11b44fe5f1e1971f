// setjmp, longjmp and pthread_exit, over managed and native frames.
// RUN: %stress-test-with-native
// PLATFORMS: all

#include "Inputs/check.h"
#include <pthread.h>
#include <setjmp.h>

void native_call(void (*hook)(void));
void native_longjmp(jmp_buf target, void (*hook)(void));
void native_protect(void (*body)(jmp_buf), void (*after)(void));
int native_setjmp(void (*body)(jmp_buf));

static jmp_buf handler;

OPAQUE void jump_from(int depth) {
  Ref held[unknown(1)];
  held[0] = box(depth);
  if (depth > 0)
    jump_from(depth - 1);
  collect();
  longjmp(handler, (int)held[0]->value + 1);
}

// No call after the first return uses it, so it looks dead there.
static void used_only_after_the_jump(void) {
  Ref kept = box(1);
  int64_t STILL_GC *field = &box(2)->value;
  if (setjmp(handler) == 0)
    jump_from(3);
  collect();
  EXPECT(kept->value == 1 && *field == 2);
}

static void volatile_variable(void) {
  Ref volatile latest = box(0);
  Ref fixed = box(7);
  setjmp(handler);
  latest = box(latest->value + 1);
  if (latest->value < 4)
    jump_from(1);
  EXPECT(latest->value == 4 && fixed->value == 7);
}

static void out_of_a_variable_length_scope(void) {
  Ref outer[unknown(2)];
  outer[1] = box(1);
  if (setjmp(handler) == 0) {
    Ref inner[unknown(50)];
    inner[49] = box(2);
    jump_from((int)inner[unknown(49)]->value);
  }
  collect();
  EXPECT(outer[1]->value == 1);
}

static void jump_now(void) { jump_from(0); }
static void jump_over_native(void) { native_call(jump_now); }

static void over_native_frames(void) {
  Ref kept = box(1);
  if (setjmp(handler) == 0)
    native_call(jump_over_native);
  native_call(collect);
  EXPECT(kept->value == 1);
}

static void from_native_code(void) {
  Ref kept = box(1);
  if (setjmp(handler) == 0)
    native_longjmp(handler, collect);
  collect();
  EXPECT(kept->value == 1);
}

static void jump_to(jmp_buf target) {
  collect();
  longjmp(target, 1);
}

static void to_native_code(void) {
  Ref kept = box(1);
  EXPECT(native_setjmp(jump_to));
  collect();
  EXPECT(kept->value == 1);
}

static void *native_target;
static void have_native_jump(void) {
  Ref held = box(2);
  native_longjmp(native_target, collect);
  EXPECT(!held);
}
static void have_native_jump_from_below(jmp_buf target) {
  Ref held = box(3);
  native_target = target;
  native_call(have_native_jump);
  EXPECT(!held);
}

static void between_native_frames(void) {
  Ref kept = box(1);
  for (int round = 0; round < 3; ++round)
    native_protect(have_native_jump_from_below, collect);
  collect();
  EXPECT(kept->value == 1);
}

static void exit_thread(void) {
  Ref held = box(5);
  collect();
  pthread_exit((void *)(intptr_t)held->value);
}

static int64_t cleaned;
static void clean_up(void *slot) {
  collect();
  cleaned = (*(Ref *)slot)->value;
}

static void *exiting_thread(void *through_native) {
  Ref held = box(6);
  pthread_cleanup_push(clean_up, &held);
  if (through_native)
    native_call(exit_thread);
  exit_thread();
  pthread_cleanup_pop(0);
  return NULL;
}

static void with_pthread_exit(void) {
  for (intptr_t through_native = 0; through_native < 2; ++through_native) {
    pthread_t thread;
    void *result;
    cleaned = 0;
    pthread_create(&thread, NULL, exiting_thread, (void *)through_native);
    collect();
    pthread_join(thread, &result);
    collect();
    EXPECT(result == (void *)5);
#ifndef _WIN32 // Its pthread_exit runs no cleanup handlers.
    EXPECT(cleaned == 6);
#endif
  }
}

int main(int argc, char **argv) {
  CASE(used_only_after_the_jump);
  CASE(volatile_variable);
  CASE(out_of_a_variable_length_scope);
  CASE(over_native_frames);
  CASE(from_native_code);
  CASE(to_native_code);
  CASE(between_native_frames);
  CASE(with_pthread_exit);
}
