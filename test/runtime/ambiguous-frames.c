// An address that is only an integer in a frame or a register keeps its object,
// however deep the frame, on a thread or a fiber.
// PLATFORMS: all
// RUN: for roots in stackmap stackmap-spill shadow gcroot; do \
// RUN:   for level in -O0 -O2; do \
// RUN:     %stillc --roots=$roots $level %s -o %t.exe && %stress %t.exe || exit 1; \
// RUN:   done; done
// RUN: ! env STILL_OPTIONS=stress=1:without=frames %run %t.exe

#include <stillpoint/gc.h>

#include <stillpoint/fibers.h>

enum { DEPTH = 100 };

typedef long STILL_GC *Box;

static Box volatile newest;

// The compiler must not know that the integer is an address.
__attribute__((noinline)) static uintptr_t box_as_integer(long number) {
  newest = still_alloc(0, sizeof(long));
  *newest = number;
  uintptr_t address = (uintptr_t)newest;
  newest = 0;
  return address;
}

__attribute__((noinline)) static long sum(long depth) {
  if (depth == 0) {
    if (still_fiber_current())
      still_fiber_suspend(0);
    still_collect();
    return 0;
  }
  uintptr_t address = box_as_integer(depth);
  long rest = sum(depth - 1);
  return rest + *(long *)address;
}

static long in_fiber;

static StillRef run_fiber(StillRef environment, StillRef value) {
  in_fiber = sum(DEPTH);
  return 0;
}

int main(void) {
  StillFiber *fiber = still_fiber_create(run_fiber, 0, 0);
  still_fiber_resume(fiber, 0);
  long in_thread = sum(DEPTH);
  still_fiber_resume(fiber, 0);
  return in_thread != DEPTH * (DEPTH + 1) / 2 || in_fiber != in_thread;
}
