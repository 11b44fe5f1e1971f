// Stores through a pointer that stays within one global root need no barrier.
// RUN: for values in -UNAN_BOX -DNAN_BOX; do \
// RUN:   %stillc -O2 $values -I%root/examples/vm -S %s -o - | FileCheck %s || exit 1; done

#include "value.h"

Value stack[64];

// CHECK-LABEL: {{^}}in_global:
// CHECK-NOT: still_heap
// CHECK: .Lfunc_end
void in_global(const int *code) {
  for (Value *top = stack + 1; *code; ++code)
    if (*code == '+')
      --top, top[-1] = number(as_number(top[-1]) + as_number(top[0]));
    else
      *top++ = stack[*code % 64];
}

// Bytes that make an index are no hash of an address.
// CHECK-LABEL: {{^}}operand:
// CHECK-NOT: still_heap
// CHECK: .Lfunc_end
double operand(const uint8_t *code, const double *constants) {
  return constants[code[0] | code[1] << 8];
}

// CHECK-LABEL: {{^}}anywhere:
// CHECK: still_heap
void anywhere(const int *code, Value *top) {
  for (; *code; ++code)
    *top++ = stack[*code % 64];
}
