// A value that the program's encoding misreads is reported where it is stored.
// RUN: %check-at-each-level

#include "Inputs/planted.h"

STILL_ENCODING("low-tags=2:1,starts");

typedef char STILL_GC *Value;
static Value box(StillRef object) { return (Value)object + 1; }

MISTAKE(interior_field) {
  Value STILL_GC *pair = still_alloc(2, 0);
  // CHECK-LABEL: == interior_field
  // CHECK-NEXT: low-tags.c:[[@LINE+3]] in 'interior_field': a reference points into the middle of an object, but the encoding promises 'starts'
  // CHECK-NEXT: field: offset 0
  // CHECK-NEXT: value: {{.*}}, to offset 8
  pair[0] = (Value)pair + 9;
}

static Value cursor;

MISTAKE(interior_variable) {
  // CHECK-LABEL: == interior_variable
  // CHECK-NEXT: low-tags.c:[[@LINE+2]] in 'interior_variable': a reference points into the middle
  // CHECK-NEXT: variable: 'cursor'
  cursor = box(still_alloc(0, 32)) + 16;
}

MISTAKE(not_boxed) {
  Value STILL_GC *pair = still_alloc(2, 0);
  // CHECK-LABEL: == not_boxed
  // CHECK-NEXT: low-tags.c:[[@LINE+1]] in 'not_boxed': a reference has a tag that the encoding takes for an immediate's
  pair[0] = (Value)pair;
}

MISTAKE(integer_not_tagged) {
  Value STILL_GC *pair = still_alloc(2, 0);
  pair[0] = (Value)(unknown(1001) << 2);
  pair[1] = (Value)unknown(5); // A special constant.
  // CHECK-LABEL: == integer_not_tagged
  // CHECK-NEXT: low-tags.c:[[@LINE+1]] in 'integer_not_tagged': a number that the encoding takes for a reference is stored without its tag
  pair[1] = (Value)unknown(1001);
}
