// A dead object whose block has a survivor is filled with poison, and stays
// readable. Only --check sees that load, but any build sees the next.
// RUN: %stillc -g %s -o %t.exe
// RUN: %each-mistake env STILL_OPTIONS=stress=1 %run %t.exe | FileCheck %s
//
// qemu-user does not pass on the address of this fault, and on Windows a
// backtrace has no names.

#include "Inputs/planted.h"

MISTAKE(poison_followed) {
  // CHECK: the program uses a pointer that it read from an object that had moved or died
  // CHECK-NEXT: #0 poison_followed at {{.*}}poison.c:[[@LINE+1]]
  exit(*(int *)unknown(0xdcdcdcdcdcdcdcdc));
}
