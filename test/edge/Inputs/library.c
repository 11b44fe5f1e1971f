/* Generic code that knows little or nothing of what it is given. */
#include <stillpoint/gc.h>

#include <string.h>

typedef struct Box STILL_GC *Ref;
struct Box {
  Ref next;
  int64_t value;
};

struct Iterator {
  void *opaque[4];
};

void iterator_start(struct Iterator *iterator, Ref list) {
  memcpy(iterator, &list, sizeof list);
}

int64_t iterator_next(struct Iterator *iterator) {
  Ref at;
  memcpy(&at, iterator, sizeof at);
  Ref next = at->next;
  memcpy(iterator, &next, sizeof next);
  return at->value;
}

struct Variant {
  int kind;
  union {
    int64_t number;
    Ref object;
  } as;
} variants[64];

void set_variant(int index, Ref object) {
  variants[index].kind = 1;
  variants[index].as.object = object;
}

void swap_bytes(void *first, void *second, size_t bytes) {
  for (char *p = first, *q = second; bytes-- != 0; p++, q++) {
    char held = *p;
    *p = *q;
    *q = held;
  }
}

void remember(void **place, void *pointer) { *place = pointer; }

uint64_t hash_bytes(const void *start, size_t bytes) {
  uint64_t hash = 0;
  for (size_t i = 0; i < bytes; i++)
    hash = hash * 31 + ((const unsigned char *)start)[i];
  return hash;
}
