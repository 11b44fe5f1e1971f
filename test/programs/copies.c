// References copied as bytes, by the program or by the optimiser.
// RUN: %stress-test
// PLATFORMS: all

#include "Inputs/check.h"

typedef Ref STILL_GC *Array;
typedef struct {
  Ref only;
} One;
typedef struct {
  Ref first, second;
} Two;
typedef struct {
  Ref items[20];
} Twenty;

static Array old_array(int length) {
  Array array = still_alloc(length, 0);
  collect();
  return array;
}

// Every element is young: they are the same object.
static Array young_array(int length, int64_t value) {
  Array array = still_alloc(length, 0);
  Ref element = box(value);
  for (int i = 0; i < length; ++i)
    array[i] = element;
  return array;
}

#define ASSIGN_STRUCT(TYPE)                                                    \
  OPAQUE void assign_##TYPE(TYPE STILL_GC *to, TYPE STILL_GC *from) {          \
    *to = *from;                                                               \
  }                                                                            \
  OPAQUE void swap_##TYPE(TYPE STILL_GC *a, TYPE STILL_GC *b) {                \
    TYPE saved = *a;                                                           \
    *a = *b;                                                                   \
    collect();                                                                 \
    *b = saved;                                                                \
  }                                                                            \
  static void struct_##TYPE(void) {                                            \
    enum { LENGTH = sizeof(TYPE) / sizeof(Ref) };                              \
    Array to = old_array(LENGTH);                                              \
    assign_##TYPE((TYPE STILL_GC *)to,                                         \
                  (TYPE STILL_GC *)young_array(LENGTH, 1));                    \
    collect();                                                                 \
    Array other = young_array(LENGTH, 2);                                      \
    swap_##TYPE((TYPE STILL_GC *)to, (TYPE STILL_GC *)other);                  \
    collect();                                                                 \
    EXPECT(to[LENGTH - 1]->value == 2 && other[0]->value == 1);                \
  }

ASSIGN_STRUCT(One)
ASSIGN_STRUCT(Two)
ASSIGN_STRUCT(Twenty)

static void through_a_global(void) {
  static Two saved;
  Two STILL_GC *to = (Two STILL_GC *)old_array(2);
  saved = *(Two STILL_GC *)young_array(2, 3);
  *to = saved;
  saved = (Two){0};
  collect();
  EXPECT(to->second->value == 3);
}

static void with_memcpy(void) {
  for (int length = 1; length < unknown(2000); length *= 9) {
    Array to = old_array(length), from = young_array(length, length);
    memcpy((void *)to, (void *)from, length * sizeof(Ref));
    collect();
    EXPECT(to[0]->value == length && to[length - 1]->value == length);
  }
}

static void one_word_with_memcpy(void) {
  Array to = old_array(1);
  Ref value = box(4), copy;
  memcpy((void *)to, &value, sizeof value);
  memcpy(&copy, (void *)to, sizeof copy);
  collect();
  EXPECT(to[0]->value == 4 && copy == to[0]);
}

static void insert_with_memmove(void) {
  Array array = old_array(8);
  for (int length = 0; length < 8; length += 2) {
    array[0] = box(length);
    memmove((void *)(array + 1), (void *)array, (length + 1) * sizeof(Ref));
    if (length < 6)
      memmove((void *)(array + 1), (void *)array, (length + 2) * sizeof(Ref));
  }
  collect();
  EXPECT(array[0]->value == 6 && array[3]->value == 4 && array[7]->value == 0);
}

static void growing_vector(void) {
  int capacity = 1;
  Array items = still_alloc(capacity, 0);
  for (int length = 0; length < 20; ++length) {
    if (length == capacity) {
      Array larger = still_alloc(capacity *= 2, 0);
      memcpy((void *)larger, (void *)items, length * sizeof(Ref));
      items = larger;
    }
    items[length] = box(length);
  }
  collect();
  for (int i = 0; i < 20; ++i)
    EXPECT(items[i]->value == i);
}

// A large object starts outside the nursery, so its first stores need barriers.
static void into_a_new_large_object(void) {
  enum { LARGE = 40000 };
  Array to = still_alloc(LARGE, 0), from = young_array(4, 5);
  memcpy((void *)(to + LARGE - 4), (void *)from, 4 * sizeof(Ref));
  Ref element = box(6);
  Array filled = still_alloc(unknown(LARGE), 0);
  filled[LARGE - 1] = element;
  collect();
  EXPECT(to[LARGE - 1]->value == 5 && filled[LARGE - 1]->value == 6);
}

// These become memcpy, memset, or vector loads and stores.
OPAQUE void copy_loop(Array restrict to, Array restrict from, int length) {
  for (int i = 0; i < length; ++i)
    to[i] = from[i];
}

OPAQUE void reverse_loop(Array restrict to, Array restrict from, int length) {
  for (int i = 0; i < length; ++i)
    to[i] = from[length - 1 - i];
}

OPAQUE void fill_loop(Array to, Ref value, int length) {
  for (int i = 0; i < length; ++i)
    to[i] = value;
}

OPAQUE void copy_present(Array restrict to, Array restrict from, int length) {
  for (int i = 0; i < length; ++i)
    if (from[i])
      to[i] = from[i];
}

static void as_loops(void) {
  void (*const loops[])(Array, Array, int) = {copy_loop, reverse_loop,
                                              copy_present};
  for (int i = 0; i < 3; ++i) {
    Array to = old_array(67);
    loops[i](to, young_array(67, i), 67);
    collect();
    for (int k = 0; k < 67; ++k)
      EXPECT(to[k]->value == i);
    fill_loop(to, box(7), 67);
    collect();
    EXPECT(to[0]->value == 7 && to[66]->value == 7);
  }
}

static void clear_with_memset(void) {
  Array array = young_array(6, 8);
  collect();
  Ref kept = array[0];
  memset((void *)array, 0, unknown(6) * sizeof(Ref));
  collect();
  EXPECT(!array[5] && kept->value == 8);
}

// A helper that has never heard of references.
static void copy_bytes(void *to, const void *from, size_t size) {
  memcpy(to, from, size);
}

static void through_an_untyped_helper(void) {
  Array to = old_array(3), from = young_array(3, 9);
  copy_bytes((void *)to, (void *)from, unknown(3) * sizeof(Ref));
  collect();
  EXPECT(to[2]->value == 9);
}

int main(int argc, char **argv) {
  CASE(struct_One);
  CASE(struct_Two);
  CASE(struct_Twenty);
  CASE(through_a_global);
  CASE(with_memcpy);
  CASE(one_word_with_memcpy);
  CASE(insert_with_memmove);
  CASE(growing_vector);
  CASE(into_a_new_large_object);
  CASE(as_loops);
  CASE(clear_with_memset);
  CASE(through_an_untyped_helper);
}
