// A caller knows a managed function whatever else precedes its code, so a
// musttail call of it through a pointer takes no stack.
// RUN: for option in -falign-functions=32 -falign-functions=4096 \
// RUN:     -fpatchable-function-entry=5,2 -fsanitize=kcfi \
// RUN:     "-fsanitize=function -fsanitize-trap=function"; do \
// RUN:   %stillc -O2 $option %s -o %t.exe && %run %t.exe || exit 1; done
// PLATFORMS: native aarch64

#include "Inputs/check.h"

int64_t count(int64_t left, Ref total);
int64_t (*volatile next)(int64_t, Ref) = count;

int64_t count(int64_t left, Ref total) {
  if (left == 0)
    return total->value;
  __attribute__((musttail)) return next(left - 1, box(total->value + 1));
}

int main(void) { EXPECT(count(1000000, box(0)) == 1000000); }
