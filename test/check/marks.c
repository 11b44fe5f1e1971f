// A mark that is not true is reported at the call.
// RUN: %check-at-each-level
// PLATFORMS: native aarch64

#include "Inputs/planted.h"

#define MANAGED __attribute__((annotate("stillpoint-managed")))

STILL_LEAF void allocating_leaf(void);
STILL_LEAF void collecting_leaf(void);
STILL_LEAF void sleeping_leaf(void);
STILL_LEAF void calling_leaf(void (*callback)(void));
void call_natively(void (*callback)(void));
MANAGED int not_managed(int number);

MISTAKE(leaf_allocates) {
  // CHECK-LABEL: == leaf_allocates
  // CHECK-NEXT: marks.c:[[@LINE+1]] in 'leaf_allocates': 'allocating_leaf' is marked as a leaf, but it allocates
  allocating_leaf();
}

MISTAKE(leaf_collects) {
  // CHECK-LABEL: == leaf_collects
  // CHECK-NEXT: marks.c:[[@LINE+1]] in 'leaf_collects': 'collecting_leaf' is marked as a leaf, but it allocates, collects
  collecting_leaf();
}

MISTAKE(leaf_blocks) {
  // CHECK-LABEL: == leaf_blocks
  // CHECK-NEXT: marks.c:[[@LINE+1]] in 'leaf_blocks': 'sleeping_leaf' is marked as a leaf, but it blocks
  sleeping_leaf();
}

static StillRef root;
static void callback(void) { root = 0; }

MISTAKE(leaf_calls_back) {
  // CHECK-LABEL: == leaf_calls_back
  // CHECK-NEXT: marks.c:[[@LINE+2]] in 'leaf_calls_back': 'calling_leaf' is marked as a leaf, but it calls back
  // CHECK-NEXT: callback: {{.*}}marks.c:[[@LINE-5]] in 'callback'
  calling_leaf(callback);
}

MISTAKE(callee_is_native) {
  // CHECK-LABEL: == callee_is_native
  // CHECK-NEXT: marks.c:[[@LINE+1]] in 'callee_is_native': 'not_managed' is marked as managed, but is native code
  not_managed(1);
}

MANAGED static void only_for_managed(void) { root = still_alloc(0, 8); }

MISTAKE(caller_is_native) {
  // CHECK-LABEL: == caller_is_native
  // CHECK-NEXT: marks.c:[[@LINE-4]] in 'only_for_managed': this function is marked "stillpoint-managed", but native code calls it
  call_natively(only_for_managed);
}
