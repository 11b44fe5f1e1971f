// Checked and unchecked files share a heap, and checked code holds the other's
// objects to their layouts too, once they have been through a collection.
// RUN: for lto in -fno-lto -flto -flto=thin; do \
// RUN:   %stillc $lto -c %S/Inputs/unchecked.c -o %t.o && \
// RUN:   %stillc $lto --check %s %t.o -o %t.exe && \
// RUN:   not env STILL_OPTIONS=nursery=64k:verify=1 %run %t.exe 2>&1 | FileCheck %s \
// RUN:   || exit; done
// RUN: not %stillc --check --tables-only %s 2>&1 | grep 'needs Stillpoint.s own collector'

#include "Inputs/list.h"

#include <stdio.h>

int main(void) {
  List kept = 0;
  for (int64_t round = 0; round < 40; round++) {
    kept = 0;
    for (int64_t i = 0; i < 3000; i++) {
      kept = (i + round) % 3 ? cons(i, kept) : unchecked_cons(i, kept);
      kept->value += round;
    }
    if (round % 8 == 0)
      still_collect();
  }
  int64_t sum = 0;
  for (List cell = kept; cell; cell = cell->next)
    sum += cell->value;
  // CHECK: 4615500
  printf("%ld\n", (long)sum);

  static List volatile last;
  last = unchecked_cons(0, kept);
  still_collect_minor();
  // CHECK-NEXT: mixed.c:[[@LINE+2]] in 'main': a number is stored where a reference belongs
  // CHECK-NEXT: field: offset 0 of the object at {{.*}} (1 reference and 8 raw bytes){{$}}
  *(int64_t STILL_GC *)last = 99;
}
