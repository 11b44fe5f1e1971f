// References that Clang moves as integers get their type back, on each target.
// RUN: for target in x86_64-linux-gnu aarch64-linux-gnu x86_64-w64-windows-gnu; do \
// RUN:   clang --target=$target -ffreestanding -I%include -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - | \
// RUN:   %opt -passes=stillpoint-c-markers,stillpoint-adopt,stillpoint-recover -S | FileCheck %s --implicit-check-not=ptrtoint --implicit-check-not=inttoptr || exit 1; done
#include <stillpoint/gc.h>

typedef struct {
  StillRef only;
} One;

// CHECK-LABEL: define {{.*}}ptr addrspace(1) @same(ptr addrspace(1)
One same(One value) { return value; }

// CHECK-LABEL: @exchange(
// CHECK: atomicrmw xchg ptr {{.*}}, ptr addrspace(1)
StillRef exchange(StillRef *slot, StillRef value) {
  return __atomic_exchange_n(slot, value, __ATOMIC_SEQ_CST);
}

// CHECK-LABEL: @number(
// CHECK: atomicrmw xchg ptr {{.*}}, i64
int64_t number(int64_t *slot) {
  return __atomic_exchange_n(slot, 1, __ATOMIC_SEQ_CST);
}
