#ifndef STILLPOINT_TEST_EDGE_H
#define STILLPOINT_TEST_EDGE_H

#include "../../programs/Inputs/check.h"

typedef char STILL_GC *Text;

OPAQUE Text text(const char *from) {
  Text copy = (Text)still_alloc(0, strlen(from) + 1);
  memcpy((char *)copy, from, strlen(from) + 1);
  return copy;
}

/* Overwrites the dead part of the stack, so that no stale word keeps an object
 * that the test means to be held in some other way. */
OPAQUE void scrub(void) {
  volatile uintptr_t words[256];
  for (int i = 0; i < 256; i++)
    words[i] = 0;
}

/* Collects the young objects and then all, and reuses what that frees. */
OPAQUE void churn(void) {
  static Ref volatile garbage;
  const int count = strstr(getenv("STILL_OPTIONS"), "stress") ? 4 : 20000;
  for (int round = 0; round < 2; round++) {
    if (round == 0)
      still_collect_minor();
    else
      still_collect();
    for (int i = 0; i < count; i++)
      garbage = box(-1);
  }
  (void)garbage;
}

/* These are in library.c, where the tests' optimiser cannot see them. */
#ifdef __cplusplus
extern "C" {
#endif
struct Iterator {
  void *opaque[4];
};
void iterator_start(struct Iterator *iterator, Ref list);
int64_t iterator_next(struct Iterator *iterator);

struct Variant {
  int kind;
  union {
    int64_t number;
    Ref object;
  } as;
};
extern struct Variant variants[64];
void set_variant(int index, Ref object);

void swap_bytes(void *first, void *second, size_t bytes);
void remember(void **place, void *pointer);
uint64_t hash_bytes(const void *start, size_t bytes);
#ifdef __cplusplus
}
#endif

#endif
