// Native code permutes references while collections run, wherever they lie.
// PLATFORMS: all
// RUN: for level in -O0 -O2; do \
// RUN:   %stillc $level %s %S/Inputs/rotate.c -o %t.exe && %run %t.exe && \
// RUN:   %stress %t.exe || exit 1; done
// RUN: ! env STILL_OPTIONS=stress=1:without=lending %run %t.exe

#include <stillpoint/gc.h>

#include <stdlib.h>

enum { FEW = 8, MANY = 3000, TURNS = 5 };

typedef long STILL_GC *Box;

void rotate(void *words, long count, void (*pause)(void));

static Box box(long number) {
  Box made = still_alloc(0, sizeof(long));
  *made = number;
  return made;
}

static void collect(void) {
  still_collect_minor();
  still_collect();
  for (int i = 0; i < 20; i++)
    box(-1);
}

// Each turn puts a young object first, which is the one that native code hides.
#define ROTATE_AND_CHECK(boxes, count)                                         \
  for (long i = 0; i < (count); i++) {                                         \
    Box made = i < FEW ? box(i) : 0;                                           \
    (boxes)[i] = made;                                                         \
  }                                                                            \
  for (long turn = 0; turn < TURNS; turn++) {                                  \
    Box made = box(turn);                                                      \
    (boxes)[0] = made;                                                         \
    rotate((void *)(boxes), count, collect);                                   \
    collect();                                                                 \
    for (long i = 0; i <= turn; i++)                                           \
      if (*(boxes)[(count) - 1 - turn + i] != i)                               \
        exit(1);                                                               \
  }

static Box global[FEW];

int main(void) {
  Box STILL_GC *small = still_alloc(FEW, 0);
  ROTATE_AND_CHECK(small, FEW);
  Box STILL_GC *large = still_alloc(MANY, 0);
  ROTATE_AND_CHECK(large, MANY);
  ROTATE_AND_CHECK(global, FEW);
  Box local[FEW];
  ROTATE_AND_CHECK(local, FEW);
}
