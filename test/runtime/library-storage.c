// An object lives while only a native library's storage points to it.
// PLATFORMS: all
// RUN: %stillc %s %S/Inputs/remember.c -o %t.exe
// RUN: for where in 0 1 2; do \
// RUN:   %stress %t.exe $where || exit 1; \
// RUN:   ! env STILL_OPTIONS=stress=1:without=static_data %run %t.exe $where || exit 1; \
// RUN: done

#include <stillpoint/gc.h>

#include <stdlib.h>

void remember(int where, void *kept);
long recall(int where);

__attribute__((noinline)) static void give(int where, long number) {
  long STILL_GC *box = still_alloc(0, sizeof(long));
  *box = number;
  remember(where, (void *)box);
}

int main(int argc, char **argv) {
  const int where = atoi(argv[1]);
  give(where, 42);
  // This leaves no stale copy of the first address in a frame or a register.
  give((where + 1) % 3, 0);
  still_collect_minor();
  still_collect();
  return recall(where) != 42;
}
