// Where tag 0 is an immediate, a variable may still hold an untagged object.
// RUN: %stress-test

#include <stillpoint/gc.h>

STILL_ENCODING("low-tags=3:1");

typedef char STILL_GC *Value;

int main(void) {
  Value STILL_GC *fresh = still_alloc(1, 0);
  still_collect();
  *fresh = (Value)8;
  Value volatile boxed = (Value)fresh + 1;
  Value STILL_GC *unboxed = (Value STILL_GC *)(boxed - 1);
  still_collect();
  return *unboxed != (Value)8;
}
