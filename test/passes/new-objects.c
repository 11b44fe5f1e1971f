// STILL_NEW becomes the cheapest allocation that describes its type.
// RUN: clang -I%include -S -emit-llvm -Wall -Wextra -Wpedantic -Werror \
// RUN:   -Wno-strict-prototypes %s -o %t.ll
// RUN: %opt -passes=stillpoint-c-markers,stillpoint-new-objects -S %t.ll -o %t.out
// RUN: FileCheck %s --input-file=%t.out --implicit-check-not='call {{.*}}_marker'
// RUN: %python %S/Inputs/print_layouts.py %t.out | FileCheck %s --check-prefix=LAYOUT

#include <stillpoint/gc.h>

typedef struct Box STILL_GC *Ref;
struct Box {
  Ref next;
  uint64_t value;
};

// CHECK-LABEL: @references_first(
// CHECK: @still_alloc(i64 1, i64 8)
StillRef references_first(void) { return STILL_NEW(struct Box); }

// CHECK-LABEL: @references(
// CHECK: @still_alloc(i64 %{{[0-9]+}}, i64 0)
StillRef references(long count) { return STILL_NEW_ARRAY(Ref, count); }

// CHECK-LABEL: @text(
// CHECK: @still_alloc(i64 0, i64 %{{[0-9]+}})
StillRef text(long count) { return STILL_NEW_ARRAY(char, count); }

// CHECK-LABEL: @text_in_a_struct(
// CHECK: @still_alloc(i64 0, i64 44)
struct Name {
  int length;
  char text[40];
};
StillRef text_in_a_struct(void) { return STILL_NEW(struct Name); }

// CHECK-LABEL: @many_references_first(
// CHECK: @still_alloc(i64 1000000, i64 8)
struct Buckets {
  Ref buckets[1000][1000];
  int count;
};
StillRef many_references_first(void) { return STILL_NEW(struct Buckets); }

// LAYOUT: nested: 48 bytes, references 8 24 40{{$}}
struct Nested {
  double weight;
  struct Box boxes[2];
  Ref last;
};
StillRef nested(void) { return STILL_NEW(struct Nested); }

// LAYOUT: aligned: 32 bytes, aligned, references 0{{$}}
struct Aligned {
  Ref first;
  __int128 wide;
};
StillRef aligned(void) { return STILL_NEW(struct Aligned); }

// LAYOUT: mixed: 56 bytes, references 0, ambiguous 8 16 32 40{{$}}
struct Mixed {
  Ref typed;
  void *raw;
  union {
    Ref object;
    double number;
  } either;
  int tag;
  char storage[20];
  double number;
};
StillRef mixed(void) { return STILL_NEW(struct Mixed); }

// LAYOUT: address_integer: 16 bytes, references 0, ambiguous 8{{$}}
struct Hidden {
  Ref typed;
  struct {
    uintptr_t address;
  } inner;
};
StillRef address_integer(void) { return STILL_NEW(struct Hidden); }

// LAYOUT: address_integers: 8 bytes, then each: 8 bytes, ambiguous 0{{$}}
StillRef address_integers(long count) {
  return STILL_NEW_ARRAY(intptr_t, count);
}

// LAYOUT: boxes: 8 bytes, then each: 16 bytes, references 0{{$}}
// CHECK-LABEL: @boxes(
// CHECK: %[[ARRAY:[0-9]+]] = {{.*}} @still_alloc_object(
// CHECK-NEXT: getelementptr i8, ptr addrspace(1) %[[ARRAY]], i64 8
StillRef boxes(long count) { return STILL_NEW_ARRAY(struct Box, count); }

// LAYOUT: few_boxes: 48 bytes, references 0 16 32{{$}}
StillRef few_boxes(void) { return STILL_NEW_ARRAY(struct Box, 3); }

// LAYOUT: huge: 16000056 bytes, references 8 24 ... 16000040 (1000003 in {{[0-9]{3} entries}})
struct Huge {
  long count;
  struct Box boxes[1000003];
};
StillRef huge(void) { return STILL_NEW(struct Huge); }

// RUN: not %stillc -c -g -DREFUSED %s -o %t.o 2>&1 | FileCheck %s --check-prefix=REFUSED
#ifdef REFUSED
struct __attribute__((packed)) Packed {
  char first;
  void *pointer;
};
struct Wide {
  _Alignas(64) int number;
};
// REFUSED-DAG: new-objects.c:[[@LINE+1]]:{{.*}} not at a multiple of 8
StillRef packed(void) { return STILL_NEW(struct Packed); }
// REFUSED-DAG: new-objects.c:[[@LINE+1]]:{{.*}} aligned to 64 bytes
StillRef wide(void) { return STILL_NEW(struct Wide); }
// REFUSED-DAG: new-objects.c:[[@LINE+1]]:{{.*}} 4 GiB or more
StillRef vast(void) { return STILL_NEW(char[1UL << 32]); }
#endif
