// A program links fibers and tasks only if it uses them.
// PLATFORMS: all
// RUN: %stillc %s -o %t.exe && %run %t.exe && llvm-nm -C %t.exe >%t.names
// RUN: grep -q still_collect %t.names
// RUN: not grep -E 'still_fiber|still_swap_stacks|Fiber::|tasks::' %t.names
//
// RUN: %stillc -DFIBERS %s -o %t.exe && %run %t.exe && llvm-nm -C %t.exe >%t.names
// RUN: grep -q still_swap_stacks %t.names && grep -q Fiber:: %t.names
// RUN: not grep tasks:: %t.names
//
// RUN: %stillc %root/test/tasks/model.c -o %t.exe && llvm-nm -C %t.exe >%t.names
// RUN: grep -q tasks:: %t.names
#include <stillpoint/gc.h>

#include <stillpoint/fibers.h>

int main(void) {
  long STILL_GC *box = still_alloc(0, sizeof(long));
  *box = 0;
  still_collect();
#ifdef FIBERS
  if (still_fiber_current())
    return 1;
#endif
  return *box;
}
