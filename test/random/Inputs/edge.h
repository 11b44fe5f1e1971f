/* What every file of edge_programs.py starts with, in C and in C++. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#ifdef NEVER_COLLECT
#include <stillpoint/runtime.h>
#define STILL_LAYOUT(layout)
#define STILL_NEW(T) STILL_NEW_ARRAY(T, 1)
#define STILL_NEW_ARRAY(T, count) ((T *)still_alloc(0, (count) * sizeof(T)))
#else
#include <stillpoint/gc.h>
#endif

#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* NOLINTBEGIN: this is C. */
#ifdef __cplusplus
extern "C" {
#endif

typedef struct Node STILL_GC *Ref;
typedef Ref STILL_GC *Refs;
typedef uintptr_t __attribute__((may_alias)) Word;

/* Programs change a node's children and its number, but not its key or text. */
struct Node {
  Ref child[2];
  uint64_t key, number;
  char text[16];
};

enum { NUMBER, OBJECT };
struct Value {
  int tag;
  union {
    double number;
    Ref object;
  } as;
};

static const uint32_t at_start[] = {0};
static const StillLayout one_ref = {8, 0, 1, 0, at_start};
static const StillCase if_object[] = {{0, 4, OBJECT, OBJECT, 8, &one_ref}};
static const StillLayout value_layout = {16, 0, 0, 1, NULL, if_object};

struct Typed {
  int count;
  Ref first;
  struct {
    double weight;
    Ref second;
  } inner[2];
};

struct Untyped {
  Ref typed;
  struct Node *raw;
  uintptr_t address;
  struct Value value;
  __attribute__((aligned(16))) char storage[16];
};

struct Opaque {
  void *words[4];
};

struct Link {
  struct Link *next;
  void *data;
};

struct Vector {
  char *data;
  size_t count, room, size;
};

/* In edge-native.c. */
extern int garbage_count;
STILL_LEAF void see(uint64_t value);
void see_text(const char *text);
void native_keep(void *pointer);
void *native_take(void);
uint64_t native_hash(const void *pointer);
void native_reverse(void *words, size_t count, void (*between)(void));
void native_copy(void *to, const void *from, size_t bytes);

static volatile uint64_t zero;

static Ref node(Ref child, uint64_t key) {
  Ref result = (Ref)still_alloc(2, 32);
  result->child[key % 2] = child;
  result->key = key;
  for (int i = 0; i < 11; ++i)
    result->text[i] = i % 4 == 3 ? " ="[i / 4] : '0' + (key + i) * 7 % 10;
  return result;
}

static Ref either(Ref preferred, Ref fallback) {
  return preferred ? preferred : fallback;
}

/* Overwrites whatever has been freed. Some of the garbage lives long enough to
 * be promoted, and so to start major cycles. */
__attribute__((noinline)) static void churn(void) {
  static void STILL_GC *volatile garbage;
  static Ref volatile aging;
  static int calls;
  if (++calls % 8 == 0)
    aging = 0;
  for (int i = 0; i < garbage_count; i += 2) {
    garbage = still_alloc(1, 0);
    Ref newer = (Ref)still_alloc(2, 32);
    newer->child[0] = aging;
    aging = newer;
  }
}

__attribute__((noinline)) static void see_node(Ref node, int depth) {
  see(node ? node->key * 1000 + node->number * 31 + node->text[9] : 0);
  for (int i = 0; node && depth > 0 && i < 2; ++i)
    see_node(node->child[i], depth - 1);
}

/* Each file has its own copy of a helper, which may be inlined. edge-far.c has
 * another, whose name starts with far_. */
#ifndef HELPER
#define HELPER(result, name) static result name
#endif

HELPER(uint64_t, hash)(Ref object) { return (uintptr_t)object * 31 >> 3; }

HELPER(uint64_t, hash_raw)(const void *raw) { return (uintptr_t)raw % 8191; }

HELPER(uint64_t, hash_bytes)(const void *bytes, size_t count) {
  uint64_t sum = 0;
  while (count--)
    sum = sum * 131 + ((const unsigned char *)bytes)[count];
  return sum;
}

/* The slot that has `key` in a set of 16, or the empty one that would. */
HELPER(Refs, probe)(Refs set, Ref key) {
  size_t i = (uintptr_t)key >> 3;
  while (set[i % 16] && set[i % 16] != key)
    ++i;
  return &set[i % 16];
}

HELPER(int, is_before)(Ref a, Ref b) { return a < b; }

HELPER(int, by_address)(const void *a, const void *b) {
  return (*(const Ref *)a > *(const Ref *)b) -
         (*(const Ref *)a < *(const Ref *)b);
}

HELPER(int, by_key)(const void *a, const void *b) {
  return (int)(*(const Ref *)a)->key - (int)(*(const Ref *)b)->key;
}

HELPER(int, by_key_slowly)(const void *a, const void *b) {
  churn();
  return (int)(*(const Ref *)a)->key - (int)(*(const Ref *)b)->key;
}

HELPER(char *, slice)(Ref object) { return (char *)object->text + 4; }

HELPER(void *, to_raw)(Ref object) { return (void *)object; }

HELPER(Ref, from_raw)(void *raw) { return (Ref)raw; }

HELPER(void, put_raw)(void **slot, void *raw) { *slot = raw; }

HELPER(void, put_word)(void *slot, uintptr_t word) { *(Word *)slot = word; }

HELPER(void, put)(void *bytes, Ref object) {
  memcpy(bytes, &object, sizeof object);
}

HELPER(Ref, get)(const void *bytes) {
  Ref object;
  memcpy(&object, bytes, sizeof object);
  return object;
}

HELPER(void, copy)(void *to, const void *from, size_t bytes) {
  memmove(to, from, bytes);
}

HELPER(void, copy_words)(void *to, const void *from, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(Word); ++i)
    ((Word *)to)[i] = ((const Word *)from)[i];
}

HELPER(void, swap_bytes)(void *a, void *b, size_t bytes) {
  for (char *p = (char *)a, *q = (char *)b; bytes--; ++p, ++q) {
    char first = *p;
    *p = *q;
    *q = first;
  }
}

HELPER(void, swap_blocks)(void *a, void *b, size_t bytes) {
  char first[64];
  memcpy(first, a, bytes);
  memmove(a, b, bytes);
  churn();
  memcpy(b, first, bytes);
}

HELPER(struct Link *, link_to)(struct Link *next, void *data) {
  struct Link *link = (struct Link *)malloc(sizeof *link);
  link->next = next;
  link->data = data;
  return link;
}

HELPER(void, push)(struct Vector *vector, const void *item) {
  if (vector->count == vector->room) {
    vector->room = vector->room * 2 + 1;
    vector->data = (char *)realloc(vector->data, vector->room * vector->size);
  }
  memcpy(vector->data + vector->count++ * vector->size, item, vector->size);
}

HELPER(struct Value, object_value)(Ref object) {
  struct Value value = {OBJECT};
  value.as.object = object;
  return value;
}

HELPER(struct Value, choose)(int first, struct Value a, struct Value b) {
  return first ? a : b;
}

HELPER(void, see_value)(struct Value value) {
  if (value.tag == OBJECT)
    see_node(value.as.object, 1);
  else
    see((uint64_t)value.as.number);
}

HELPER(uint64_t, as_integer)(void STILL_GC *context) {
  return (uintptr_t)context;
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND */
