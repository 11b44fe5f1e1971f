// Each store that disagrees with its object's layout is reported at its line.
// RUN: %check-at-each-level
// PLATFORMS: native aarch64

#include "Inputs/planted.h"

struct Tree {
  int64_t key;
  struct Tree STILL_GC *left, *right;
};
typedef struct Tree STILL_GC *TreeRef;

// The references come first in an object of this shape, but not in the struct.
static TreeRef misshapen_tree(void) {
  TreeRef tree = still_alloc(unknown(2), sizeof(int64_t));
  return tree;
}

MISTAKE(number_in_reference) {
  // CHECK-LABEL: == number_in_reference
  // CHECK-NEXT: stores.c:[[@LINE+4]] in 'number_in_reference': a number is stored where a reference belongs
  // CHECK-NEXT: field: 'Tree.key', at offset 0 of the 'Tree' object at {{.*}} (2 references and 8 raw bytes), allocated at {{.*}}stores.c:[[@LINE-7]] in 'misshapen_tree'
  // CHECK-NEXT: value: 0x2a
  // CHECK-NEXT: #0 number_in_reference at {{.*}}stores.c:[[@LINE+1]]
  misshapen_tree()->key = unknown(42);
}

MISTAKE(reference_in_raw_data) {
  TreeRef tree = misshapen_tree(), child = misshapen_tree();
  // CHECK-LABEL: == reference_in_raw_data
  // CHECK-NEXT: stores.c:[[@LINE+3]] in 'reference_in_raw_data': a reference is stored in raw data
  // CHECK-NEXT: field: 'Tree.right', at offset 16 of the 'Tree' object
  // CHECK-NEXT: value: {{.*}} allocated at {{.*}} in 'misshapen_tree'
  tree->right = child;
}

MISTAKE(site_survives_moves) {
  // CHECK-LABEL: == site_survives_moves
  // CHECK-NEXT: stores.c:[[@LINE+5]] in 'site_survives_moves': a number is stored where a reference belongs
  // CHECK-NEXT: allocated at {{.*}}stores.c:[[@LINE+1]] in 'site_survives_moves'
  double STILL_GC *object = still_alloc(unknown(1), 0);
  still_collect_minor();
  still_collect();
  *object = 1.5;
}

MISTAKE(number_in_part_of_reference) {
  int STILL_GC *halves = still_alloc(unknown(1), 0);
  // CHECK-LABEL: == number_in_part_of_reference
  // CHECK-NEXT: stores.c:[[@LINE+1]] in 'number_in_part_of_reference': a number is stored over part of a reference
  halves[0] = 7;
  still_collect_minor();
  halves[1] = 0;
}

static StillRef root;

MISTAKE(number_in_global) {
  // CHECK-LABEL: == number_in_global
  // CHECK-NEXT: stores.c:[[@LINE+2]] in 'number_in_global': a number is stored where a reference belongs
  // CHECK-NEXT: variable: 'root'
  *(int64_t *)&root = 1234;
}

struct Name {
  char *text;
};

// A word that is left in a frame would keep the text alive.
__attribute__((noinline)) static void collect_with_clean_stack(void) {
  volatile char litter[4096] = {0};
  still_collect();
  litter[0] = 0;
}

__attribute__((noinline)) static void make_name(void) {
  struct Name STILL_GC *name = still_alloc(0, sizeof *name);
  root = name;
  // CHECK-LABEL: == only_pointer_in_raw_data
  // CHECK-NEXT: stores.c:[[@LINE+3]] in 'make_name': a pointer is stored in raw data, where it did not keep
  // CHECK-NEXT: field: 'Name.text', at offset 0 of the 'Name' object
  // CHECK-NEXT: value: {{.*}} allocated at {{.*}}stores.c:[[@LINE+1]] in 'make_name', which has died
  name->text = (char *)still_alloc(0, 8);
}

MISTAKE(only_pointer_in_raw_data) {
  make_name();
  collect_with_clean_stack();
  // CHECK-NEXT: read: {{.*}}stores.c:[[@LINE+1]]
  exit(((struct Name STILL_GC *)root)->text[0]);
}

__attribute__((noinline)) static void copy_tree(void) {
  struct Tree local = {1, misshapen_tree(), 0};
  root = still_alloc(unknown(0), sizeof local);
  // CHECK-LABEL: == reference_copied_to_raw_data
  // CHECK-NEXT: stores.c:[[@LINE+2]] in 'copy_tree': a pointer is stored in raw data
  // CHECK-NEXT: field: 'Tree.left', at offset 8
  *(TreeRef)root = local;
}

MISTAKE(reference_copied_to_raw_data) {
  copy_tree();
  collect_with_clean_stack();
  root = ((TreeRef)root)->left;
}

MISTAKE(past_the_end) {
  int64_t STILL_GC *numbers = still_alloc(0, 4 * sizeof(int64_t));
  // CHECK-LABEL: == past_the_end
  // CHECK-NEXT: stores.c:[[@LINE+3]] in 'past_the_end': a store of 8 bytes goes past the end of its object
  // CHECK-NEXT: field: offset 32 of
  for (int64_t i = 0; i <= unknown(4); i++)
    numbers[i] = i;
}

MISTAKE(into_a_neighbour) {
  int64_t STILL_GC *numbers = still_alloc(0, sizeof(int64_t));
  root = still_alloc(0, 100);
  // CHECK-LABEL: == into_a_neighbour
  // CHECK-NEXT: stores.c:[[@LINE+1]] in 'into_a_neighbour': a store of 8 bytes goes past the end
  numbers[unknown(5)] = 1;
}

MISTAKE(over_the_header) {
  int64_t STILL_GC *numbers = still_alloc(0, sizeof(int64_t));
  // CHECK-LABEL: == over_the_header
  // CHECK-NEXT: stores.c:[[@LINE+1]] in 'over_the_header': a store of 8 bytes begins before the start
  numbers[unknown(-1)] = 1;
}

MISTAKE(fill_too_long) {
  char STILL_GC *bytes = still_alloc(0, 100000);
  // CHECK-LABEL: == fill_too_long
  // CHECK-NEXT: stores.c:[[@LINE+1]] in 'fill_too_long': a store of 100001 bytes goes past the end
  memset((char *)bytes, 1, unknown(100001));
}

MISTAKE(misaligned) {
  char STILL_GC *bytes = still_alloc(2, 0);
  // CHECK-LABEL: == misaligned
  // CHECK-NEXT: stores.c:[[@LINE+1]] in 'misaligned': a reference is stored at an offset that is not a multiple of 8
  *(StillRef STILL_GC *)(bytes + unknown(4)) = bytes;
}

struct Text {
  uint64_t length;
  char letters[];
};
static const StillLayout letter_layout = {.size = 1};
static const StillLayout text_layout = {.size = 8, .element = &letter_layout};

MISTAKE(changed_count) {
  struct Text STILL_GC *text = still_alloc_object(&text_layout, 0, 40);
  text->length = 40;
  // CHECK-LABEL: == changed_count
  // CHECK-NEXT: stores.c:[[@LINE+2]] in 'changed_count': the count of a tail's elements is changed from 40 to 39
  // CHECK-NEXT: field: 'Text.length', at offset 0 of the 'Text' object at {{.*}} (8 bytes and 40 elements,
  text->length--;
}

struct Value {
  enum { NUMBER, OBJECT } tag;
  union {
    int64_t number;
    StillRef object;
  } as;
};
static const uint32_t at_zero[] = {0};
static const StillLayout one_reference = {
    .size = 8, .ref_count = 1, .refs = at_zero};
static const StillCase object_case = {0, 4, OBJECT, OBJECT, 8, &one_reference};
static const StillLayout value_layout = {
    .size = 16, .case_count = 1, .cases = &object_case};

static struct Value STILL_GC *new_value(void) {
  return root = still_alloc_object(&value_layout, 0, 0);
}

MISTAKE(tag_not_set) {
  struct Value STILL_GC *value = new_value();
  // CHECK-LABEL: == tag_not_set
  // CHECK-NEXT: stores.c:[[@LINE+3]] in 'tag_not_set': a reference is stored in a union whose tag, at the next safepoint, says that it holds none
  // CHECK-NEXT: field: 'Value.as', at offset 8
  // CHECK: safepoint: {{.*}}stores.c:[[@LINE+2]]
  value->as.object = value;
  still_alloc(0, 8);
}

MISTAKE(tag_not_cleared) {
  struct Value STILL_GC *value = new_value();
  value->tag = OBJECT;
  // CHECK-LABEL: == tag_not_cleared
  // CHECK-NEXT: stores.c:[[@LINE+1]] in 'tag_not_cleared': a number is stored in a union whose tag, at the next safepoint, says that it holds a reference
  value->as.number = 5;
  still_collect();
}

MISTAKE(allocation_after_tag) {
  struct Value STILL_GC *value = new_value();
  value->as.number = 5;
  // CHECK-LABEL: == allocation_after_tag
  // CHECK-NEXT: stores.c:[[@LINE+1]] in 'allocation_after_tag': a union's tag says that it holds a reference, but at the next safepoint its payload is none
  value->tag = OBJECT;
  value->as.object = still_alloc(0, 8);
}
