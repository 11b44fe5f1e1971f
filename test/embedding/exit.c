// Modules stay registered while the process exits, since other threads still
// run their code. Here every thread attaches in a library's constructor, before
// the C library has arranged for destructors to run.
// RUN: clang -shared -fPIC -DLATE %s -o %t.late.so
// RUN: stillc -shared -DLIBRARY %s %t.late.so -o %t.so
// RUN: clang %s %t.so -o %t && %run %t | FileCheck %s
// CHECK: still running
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

extern _Atomic long rounds;
void keep_library(void);

static inline void await_rounds(long count) {
  for (long goal = rounds + count; rounds < goal;)
    sched_yield();
}

#if defined(LATE)
_Atomic long rounds;

// It runs after the destructors of the library that depends on this one.
__attribute__((destructor)) static void linger(void) {
  await_rounds(100);
  puts("still running");
}
#elif defined(LIBRARY)
#include <stillpoint/gc.h>

static void *collect(void *unused) {
  for (;; ++rounds) {
    volatile long STILL_GC *box = still_alloc(0, sizeof(long));
    *box = 42;
    still_collect_minor();
    if (*box != 42)
      abort();
  }
}

__attribute__((constructor)) static void start(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, collect, NULL);
  await_rounds(1);
}

void keep_library(void) {}
#else
int main(void) { keep_library(); }
#endif
