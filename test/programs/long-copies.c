// Copies and fills that are too long for the write log, while marking goes on.
// RUN: for level in 0 2; do %stillc -O$level %s -o %t.exe && \
// RUN:   env STILL_OPTIONS=pause=10:verify=1:background=0 %run %t.exe \
// RUN:   || exit 1; done

#include <stillpoint/gc.h>

#include <stdlib.h>
#include <string.h>

typedef long STILL_GC *Box;
typedef Box STILL_GC *Boxes;
enum { COUNT = 70000 };

static Box box(long number) {
  Box made = still_alloc(0, sizeof(long));
  *made = number;
  return made;
}

int main(void) {
  Boxes ring = still_alloc(COUNT, 0);
  for (long i = 0; i < COUNT; i++)
    ring[i] = box(i);
  for (long round = 1, shift = 0; round < 30; round++) {
    const long young = round * 7919 % COUNT, first = round * 27751 % COUNT;
    ring[young] = box(*ring[young]);
    Boxes spare = still_alloc(COUNT, 0);
    memcpy((void *)spare, (void *)ring, first * sizeof(Box));
    memmove((void *)ring, (void *)(ring + first),
            (COUNT - first) * sizeof(Box));
    memcpy((void *)(ring + COUNT - first), (void *)spare, first * sizeof(Box));
    memset((void *)spare, 0, first * sizeof(Box));
    still_collect_minor();
    shift += first;
    for (long i = 0; i < COUNT; i++)
      if (*ring[i] != (i + shift) % COUNT || spare[i])
        abort();
  }
}
