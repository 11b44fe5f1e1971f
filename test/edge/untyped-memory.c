// Whatever managed code stores a reference in keeps its object alive.
// RUN: %edge-test-with-library
// RUN: not env STILL_OPTIONS=stress=1:without=cards %run %t.exe list_of_pointers
// PLATFORMS: native aarch64

#include "Inputs/edge.h"

struct Node {
  struct Node *next;
  void *data;
};

OPAQUE struct Node *list_to(int count) {
  struct Node *list = NULL;
  for (int i = 1; i <= count; i++) {
    struct Node *node = malloc(sizeof *node);
    node->next = list;
    remember(&node->data, (void *)box(i));
    list = node;
  }
  return list;
}

static void list_of_pointers(void) {
  struct Node *list = list_to(10);
  scrub();
  churn();
  for (int i = 10; list; list = list->next, i--)
    EXPECT(((Ref)list->data)->value == i);
}

struct Vector {
  char *data;
  size_t count, size;
};

OPAQUE void push(struct Vector *vector, const void *item) {
  vector->data = realloc(vector->data, (vector->count + 1) * vector->size);
  memcpy(vector->data + vector->count++ * vector->size, item, vector->size);
}

static void generic_vector(void) {
  enum { COUNT = 200 };
  struct Vector vector = {.size = sizeof(Ref)};
  for (int i = 0; i < COUNT; i++) {
    Ref item = box(i);
    push(&vector, &item);
  }
  churn();
  for (int i = 0; i < COUNT; i++)
    EXPECT(((Ref *)vector.data)[i]->value == i);
  free(vector.data);
}

static void malloc_memory_as_a_reference(void) {
  Ref STILL_GC *volatile table = (Ref STILL_GC *)calloc(2, sizeof(Ref));
  table[1] = box(5);
  churn();
  EXPECT(table[1]->value == 5);
}


static uintptr_t word, words[1000];
static _Thread_local void *own;

OPAQUE void fill_globals(void) {
  set_variant(unknown(3), box(1));
  word = (uintptr_t)box(2);
  words[unknown(900)] = (uintptr_t)box(3);
  own = (void *)box(4);
}

static void untyped_globals(void) {
  fill_globals();
  scrub();
  churn();
  EXPECT(variants[3].as.object->value == 1);
  EXPECT(((Ref)word)->value == 2 && ((Ref)words[900])->value == 3);
  EXPECT(((Ref)own)->value == 4);
}

static void opaque_buffer(void) {
  struct Iterator iterator;
  Ref list = box(20);
  list->next = box(22);
  iterator_start(&iterator, list);
  list = 0;
  churn();
  EXPECT(iterator_next(&iterator) == 20);
  churn();
  EXPECT(iterator_next(&iterator) == 22);
}

/* Puts young objects in the first half of old slots, and then swaps the halves. */
OPAQUE void expect_swap(Ref *slots, int count) {
  for (int i = 0; i < count; i++)
    slots[i] = box(1);
  churn();
  for (int i = 0; i < count / 2; i++)
    slots[i] = box(2);
  for (int i = 0; i < count / 2; i++)
    swap_bytes(&slots[i], &slots[count - 1 - i], sizeof(Ref));
  churn();
  for (int i = 0; i < count; i++)
    EXPECT(slots[i]->value == (i < count / 2 ? 1 : 2));
}

static void bytes_swapped(void) {
  enum { COUNT = 256 };
  expect_swap((Ref *)still_alloc(COUNT, 0), COUNT);
  expect_swap(calloc(COUNT, sizeof(Ref)), COUNT);
}

enum { SLOTS = 8 };

/* Each slot has a card of its own, which nothing but `put` can have marked. */
static void expect_kept(void (*put)(uintptr_t *slot, uintptr_t address)) {
  uintptr_t(*slots)[128] = calloc(SLOTS, sizeof *slots);
  for (int i = 0; i < SLOTS; i++)
    put(&slots[i][64], (uintptr_t)box(i));
  scrub();
  churn();
  for (int i = 0; i < SLOTS; i++)
    EXPECT(((Ref)slots[i][64])->value == i);
}

OPAQUE void put_by_or(uintptr_t *slot, uintptr_t address) {
  __atomic_fetch_or(slot, address, __ATOMIC_SEQ_CST);
}

OPAQUE void put_rounded(uintptr_t *slot, uintptr_t address) {
  *slot = (address + 7) / 8 * 8;
}

static void *(*volatile copy)(void *, const void *, size_t) = memcpy;
static void *(*volatile resize)(void *, size_t) = realloc;

OPAQUE void put_by_hook(uintptr_t *slot, uintptr_t address) {
  copy(slot, &address, sizeof address);
}

static void atomic_arithmetic(void) { expect_kept(put_by_or); }
static void rounded_address(void) { expect_kept(put_rounded); }
static void pointer_to_memcpy(void) { expect_kept(put_by_hook); }

static void pointer_to_realloc(void) {
  Ref *slots = malloc(SLOTS * sizeof(Ref));
  for (int i = 0; i < SLOTS; i++)
    remember((void **)&slots[i], (void *)box(i));
  slots = resize(slots, 1 << 20);
  scrub();
  churn();
  for (int i = 0; i < SLOTS; i++)
    EXPECT(slots[i]->value == i);
}

OPAQUE void parse(char **rest) { strtol((char *)text("12 34"), rest, 10); }

static void pointer_that_libc_wrote(void) {
  char **rest = calloc(256, sizeof *rest);
  parse(&rest[128]);
  scrub();
  churn();
  EXPECT(strcmp(rest[128], " 34") == 0);
}

static int dead;
static void count_death(StillRef object, StillRef data) { dead++; }

OPAQUE void store_and_free(int count) {
  Ref *slots = malloc(count * sizeof(Ref));
  remember((void **)slots, NULL);
  for (int i = 0; i < count; i++) {
    slots[i] = box(i);
    still_add_finalizer(slots[i], count_death, 0);
  }
  churn();
  free(slots);
}

/* A stale word in a frame may keep a few. */
static void freed_memory_keeps_nothing(void) {
  still_finalize_on_demand();
  store_and_free(100);
  scrub();
  churn();
  still_run_finalizers();
  EXPECT(dead >= 90);
}

int main(int argc, char **argv) {
  CASE(list_of_pointers);
  CASE(generic_vector);
  CASE(malloc_memory_as_a_reference);
  CASE(untyped_globals);
  CASE(opaque_buffer);
  CASE(bytes_swapped);
  CASE(atomic_arithmetic);
  CASE(rounded_address);
  CASE(pointer_to_memcpy);
  CASE(pointer_to_realloc);
  CASE(pointer_that_libc_wrote);
  CASE(freed_memory_keeps_nothing);
}
