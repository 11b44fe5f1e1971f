// Pointers into objects, in frames, globals, the heap and calls of libc.
// RUN: %stress-test
// PLATFORMS: all

#include "Inputs/check.h"

typedef int64_t STILL_GC *Numbers;
typedef char STILL_GC *Text;

OPAQUE Numbers iota(int length) {
  Numbers numbers = still_alloc(0, length * sizeof(int64_t));
  for (int i = 0; i < length; ++i)
    numbers[i] = i + 1;
  return numbers;
}

static Text text(const char *literal) {
  Text result = still_alloc(0, strlen(literal) + 1);
  strcpy((char *)result, literal);
  return result;
}

OPAQUE int64_t sum_range(Numbers begin, Numbers end) {
  int64_t sum = 0;
  for (; begin != end; ++begin) {
    collect();
    sum += *begin;
  }
  return sum;
}

static void cursors(void) {
  Numbers numbers = iota(4);
  EXPECT(sum_range(numbers + 1, numbers + 4) == 9);
  EXPECT(sum_range(numbers + 4, numbers + 4) == 0);
}

OPAQUE Numbers end_of_iota(int length) { return iota(length) + length; }

static void only_one_past_the_end(void) {
  static Numbers in_global;
  Numbers STILL_GC *in_heap = still_alloc(1, 0);
  for (int length = 1; length < 40000; length *= 8) {
    in_global = end_of_iota(length);
    *in_heap = end_of_iota(length);
    Numbers in_frame = end_of_iota(length);
    collect();
    EXPECT(in_global[-1] == length && (*in_heap)[-length] == 1 &&
           in_frame[-1] == length);
  }
}

static void empty_objects(void) {
  Text first = still_alloc(0, 0), second = still_alloc(0, 0), same = first;
  collect();
  EXPECT(first != second && first == same);
}

// Strength reduction would like a pointer that lies outside the object.
OPAQUE int64_t sum_with_bias(Numbers numbers, int64_t low, int64_t high) {
  int64_t sum = 0;
  for (int64_t i = low; i < high; ++i) {
    collect();
    sum += numbers[i - 1000000];
  }
  return sum;
}

static void biased_index(void) {
  EXPECT(sum_with_bias(iota(3), 1000000, 1000003) == 6);
}

static void from_either_object(void) {
  Numbers a = iota(3), b = iota(6);
  Numbers cursor = unknown(0) ? a + 1 : b + 4;
  for (int i = 0; i < unknown(3); ++i) {
    collect();
    cursor = *cursor > 3 ? a : cursor + 1;
  }
  EXPECT(cursor == a + 2);
}

static void differences_and_order(void) {
  Numbers begin = iota(5), cursor = begin + unknown(1);
  int64_t before = cursor - begin;
  collect();
  cursor += unknown(2);
  EXPECT(before == 1 && cursor - begin == 3 && begin < cursor);
  EXPECT((uintptr_t)cursor % sizeof(int64_t) == 0);
}

OPAQUE void set_later(Ref STILL_GC *field, int64_t value) {
  collect();
  *field = box(value);
}

static void address_of_a_field(void) {
  Ref STILL_GC *array = still_alloc(5, 0);
  set_later(&array[3], 1);
  set_later(&array[3]->next, 2);
  collect();
  EXPECT(array[3]->value == 1 && array[3]->next->value == 2);
}

OPAQUE Ref owner_of(int64_t STILL_GC *value) {
  collect();
  return (Ref)((Text)value - __builtin_offsetof(struct Box, value));
}

static void container_of(void) { EXPECT(owner_of(&box(3)->value)->value == 3); }

static void slices_and_foreign_memory(void) {
  char on_stack[] = "stack", *from_malloc = strdup("malloc");
  Text STILL_GC *slices = still_alloc(4, 0);
  slices[0] = text("in the heap") + 7;
  slices[1] = (Text) "a literal" + 2;
  slices[2] = (Text)on_stack + 1;
  slices[3] = (Text)from_malloc + 3;
  collect();
  EXPECT(*slices[0] == 'h' && *slices[1] == 'l' && *slices[2] == 't' &&
         *slices[3] == 'l');
  free(from_malloc);
  collect();
}

static void bytes_passed_to_libc(void) {
  Text name = text("world"), line = still_alloc(0, 32);
  snprintf((char *)line, 32, "hello, %s %d", (char *)name, (int)box(42)->value);
  collect();
  EXPECT(strcmp((char *)line, "hello, world 42") == 0);
  EXPECT(strlen((char *)line + 7) == 8 && atoi((char *)line + 13) == 42);
  EXPECT(memcmp((void *)(line + 7), (void *)name, unknown(5)) == 0);
}

// The first cast happens before the second argument allocates.
static void cast_before_a_later_argument(void) {
  EXPECT(strcmp((char *)text("same"), (char *)text("same")) == 0);
}

static int compare_and_collect(const void *a, const void *b) {
  collect();
  return (int)(*(const int64_t *)b - *(const int64_t *)a);
}

static void pinned_during_callbacks(void) {
  Numbers numbers = iota(5);
  qsort((void *)numbers, 5, sizeof(int64_t), compare_and_collect);
  collect();
  EXPECT(numbers[0] == 5 && numbers[4] == 1);
}

static int compare_boxes(const void *a, const void *b) {
  return (int)(box((*(const Ref *)b)->value)->value - (*(const Ref *)a)->value);
}

static void references_sorted_by_libc(void) {
  Ref on_stack[5];
  Ref STILL_GC *in_heap = still_alloc(5, 0);
  for (int i = 0; i < 5; ++i)
    on_stack[i] = box(i);
  for (int i = 0; i < 5; ++i)
    in_heap[i] = on_stack[i];
  qsort(on_stack, 5, sizeof(Ref), compare_boxes);
  qsort((void *)in_heap, 5, sizeof(Ref), compare_boxes);
  collect();
  for (int i = 0; i < 5; ++i)
    EXPECT(on_stack[i]->value == 4 - i && in_heap[i] == on_stack[i]);
}

// A managed function that takes bytes as libc does.
OPAQUE int count_spaces(const char *bytes) {
  int count = 0;
  for (; *bytes; ++bytes) {
    collect();
    count += *bytes == ' ';
  }
  return count;
}

static void bytes_passed_to_managed_code(void) {
  EXPECT(count_spaces((char *)text("a b c")) == 2);
}

static void variable_that_strays(void) {
  int64_t STILL_GC *numbers = still_alloc(0, 40);
  numbers[4] = 3;
  int64_t STILL_GC *cursor = numbers;
  while (cursor < numbers + 5)
    cursor += 4;
  collect();
  EXPECT(cursor[-4] == 3);
}

static void raw_pointer_to_a_fixed_object(void) {
  static const StillLayout bytes = {.size = 8};
  static char *kept;
  char STILL_GC *text = still_alloc_fixed(&bytes, 0, 0);
  kept = (char *)text;
  collect();
  *kept = 'x';
  EXPECT(*text == 'x');
}

int main(int argc, char **argv) {
  CASE(variable_that_strays);
  CASE(raw_pointer_to_a_fixed_object);
  CASE(cursors);
  CASE(only_one_past_the_end);
  CASE(empty_objects);
  CASE(biased_index);
  CASE(from_either_object);
  CASE(differences_and_order);
  CASE(address_of_a_field);
  CASE(container_of);
  CASE(slices_and_foreign_memory);
  CASE(bytes_passed_to_libc);
  CASE(cast_before_a_later_argument);
  CASE(pinned_during_callbacks);
  CASE(references_sorted_by_libc);
  CASE(bytes_passed_to_managed_code);
}
