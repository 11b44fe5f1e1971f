// A layout that breaks a rule of contract.h is reported where it is first used.
// RUN: %check-at-each-level

#include "Inputs/planted.h"

#include <stillpoint/native.h>

static const StillLayout one_reference = {
    .size = 8, .ref_count = 1, .refs = (const uint32_t[]){0}};

MISTAKE(index_for_offset) {
  static const uint32_t offsets[] = {0, 1};
  static const StillLayout pair = {.size = 16, .ref_count = 2, .refs = offsets};
  // CHECK-LABEL: == index_for_offset
  // CHECK-NEXT: layouts.c:[[@LINE+1]] in 'index_for_offset': a layout is not valid: it has a reference at offset 1, which is not a multiple of 8
  still_alloc_object(&pair, 0, 0);
}

MISTAKE(size_in_words) {
  StillLayout small = one_reference;
  small.size = 1;
  // CHECK-LABEL: == size_in_words
  // CHECK-NEXT: layouts.c:[[@LINE+1]] in 'size_in_words': a layout is not valid: it has a reference at offset 0, which is not within its size, 1
  still_add_roots(calloc(1, 8), &small, 1);
}

MISTAKE(no_room_for_count) {
  static const StillLayout array = {.element = &one_reference};
  // CHECK-LABEL: == no_room_for_count
  // CHECK-NEXT: layouts.c:[[@LINE+1]] in 'no_room_for_count': a layout is not valid: its count_offset, 0, leaves no room
  still_alloc_object(&array, 0, 3);
}

MISTAKE(count_over_reference) {
  StillLayout array = one_reference;
  array.element = &one_reference;
  // CHECK-LABEL: == count_over_reference
  // CHECK-NEXT: layouts.c:[[@LINE+1]] in 'count_over_reference': a layout is not valid: its count is where it also has a reference
  still_alloc_fixed(&array, 0, 3);
}

MISTAKE(tag_in_bits) {
  static const StillCase arm = {0, 32, 1, 1, 8, &one_reference};
  static const StillLayout value = {.size = 16, .case_count = 1, .cases = &arm};
  // CHECK-LABEL: == tag_in_bits
  // CHECK-NEXT: layouts.c:[[@LINE+1]] in 'tag_in_bits': a layout is not valid: it has a tag of 32 bytes
  still_alloc_object(&value, 0, 0);
}

MISTAKE(null_layout) {
  // CHECK-LABEL: == null_layout
  // CHECK-NEXT: layouts.c:[[@LINE+1]] in 'null_layout': an object is allocated with a null layout
  still_alloc_object((const StillLayout *)unknown(0), 0, 0);
}

MISTAKE(ambiguous_element) {
  StillLayout word = one_reference;
  word.flags = STILL_LAYOUT_AMBIGUOUS;
  const StillLayout array = {.size = 8, .element = &word};
  // CHECK-LABEL: == ambiguous_element
  // CHECK-NEXT: layouts.c:[[@LINE+1]] in 'ambiguous_element': a layout is not valid: a case or an element has ambiguous words
  still_alloc_object(&array, 0, 1);
}
