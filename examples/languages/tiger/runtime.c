/* Tiger's strings and arrays, in managed C. */
#include <stillpoint/gc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Text {
  int64_t length;
  char bytes[];
};
typedef struct Text STILL_GC *String;

int64_t STILL_GC *tiger_int_array(int64_t length, int64_t initial) {
  int64_t STILL_GC *array = still_alloc(0, (length + 1) * sizeof(int64_t));
  *array++ = length;
  for (int64_t i = 0; i < length; ++i)
    array[i] = initial;
  return array;
}

StillRef STILL_GC *tiger_reference_array(int64_t length, StillRef initial) {
  static const uint32_t at_zero[] = {0};
  static const StillLayout element = {
      .size = 8, .ref_count = 1, .refs = at_zero};
  /* The allocator writes the length. */
  static const StillLayout layout = {
      .size = 8, .element = &element, .count_offset = 0};
  StillRef STILL_GC *array = still_alloc_object(&layout, 0, length);
  ++array;
  for (int64_t i = 0; i < length; ++i)
    array[i] = initial;
  return array;
}

String tiger_concat(String left, String right) {
  int64_t length = left->length + right->length;
  String result = still_alloc(0, sizeof(int64_t) + length);
  result->length = length;
  memcpy((char *)result->bytes, (char *)left->bytes, left->length);
  memcpy((char *)result->bytes + left->length, (char *)right->bytes,
         right->length);
  return result;
}

int64_t tiger_compare(String left, String right) {
  for (int64_t i = 0; i < left->length && i < right->length; ++i)
    if (left->bytes[i] != right->bytes[i])
      return left->bytes[i] - right->bytes[i];
  return left->length - right->length;
}

void tiger_bad_index(int64_t index) {
  fprintf(stderr, "index %lld is out of bounds\n", (long long)index);
  exit(1);
}
