// An assertion names its place and its invariant. Without STILLPOINT_ASSERTIONS
// it leaves no code.
//
// clang-format off
// RUN: clang++ -std=c++20 -I%root/runtime -DSTILLPOINT_ASSERTIONS %s %runtime -o %t
// RUN: not %run %t 2>&1 | FileCheck %s
// RUN: clang++ -std=c++20 -I%root/runtime -Wall -Werror -S %s -o - | not grep -E 'fatal|puts'
// clang-format on
#include "base/Assert.h"

#include <cstdio>

int main() {
  // CHECK: assertions.cpp:[[@LINE+1]]: assertion failed: output fails (
  STILL_ASSERT(std::puts("evaluated") < 0, "output fails");
}
