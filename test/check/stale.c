// Under stress, the use of a moved or dead object is reported at its place.
// RUN: %stillc -g %s -o %t.exe
// RUN: %each-mistake env STILL_OPTIONS=stress=1:verify=1 %run %t.exe \
// RUN:   | FileCheck %s --check-prefixes=ANY,PLAIN
// RUN: %stillc --check %s -o %t.exe
// RUN: %each-mistake env STILL_OPTIONS=stress=1:verify=1 %run %t.exe \
// RUN:   | FileCheck %s --check-prefixes=ANY,CHECKED
// PLATFORMS: native aarch64

#include "Inputs/planted.h"

typedef int64_t STILL_GC *Box;

static Box volatile root;
static int64_t STILL_GC *volatile hideout;

// Copies the reference to a new box into raw data, as bytes.
__attribute__((noinline)) static void hide_box(int is_kept) {
  hideout = still_alloc(unknown(0), sizeof(Box));
  Box STILL_GC *holder = still_alloc(unknown(1), 0);
  Box box = still_alloc(0, sizeof(int64_t));
  *holder = box;
  root = is_kept ? box : 0;
  __builtin_memcpy(hideout, holder, unknown(sizeof(Box)));
  *holder = 0;
}

// Read as a pointer, the word would be reported before it is used.
__attribute__((noinline)) static Box hidden_box(void) {
  return (Box)(*hideout + unknown(0));
}

MISTAKE(load_from_moved) {
  hide_box(1);
  still_collect_minor();
  // ANY-LABEL: == load_from_moved
  // PLAIN: warning: after collection {{.*}}, the raw word at offset 0 of the object at {{.*}} (0 references and 8 raw bytes) points at an object that has moved or died
  // CHECKED: warning: {{.*}} allocated at {{.*}}stale.c:19 in 'hide_box' points at {{.*}} allocated at {{.*}}stale.c:21 in 'hide_box', which has moved
  // PLAIN: the program uses {{.*}}, which was in an object that has moved or died
  // PLAIN-NEXT: #0 load_from_moved at {{.*}}stale.c:[[@LINE+3]]
  // CHECKED: stale.c:[[@LINE+2]] in 'load_from_moved': a load uses an object that has moved or died
  // CHECKED-NEXT: address: {{.*}} allocated at {{.*}}stale.c:21 in 'hide_box', which has moved
  exit(*hidden_box());
}

MISTAKE(store_to_dead) {
  hide_box(0);
  still_collect_minor();
  // ANY-LABEL: == store_to_dead
  // PLAIN: #0 store_to_dead at {{.*}}stale.c:[[@LINE+3]]
  // CHECKED: stale.c:[[@LINE+2]] in 'store_to_dead': a store uses an object that has moved or died
  // CHECKED-NEXT: which has died
  *hidden_box() = 1;
}

static Box STILL_GC *volatile keeper;

__attribute__((noinline)) static void keep_hidden_box(void) {
  *keeper = hidden_box();
}

MISTAKE(stale_reference_stored) {
  keeper = still_alloc(1, 0);
  hide_box(1);
  still_collect_minor();
  // ANY-LABEL: == stale_reference_stored
  // PLAIN: points into the heap but to no object
  // PLAIN: that word is at offset 0 of the object at {{.*}} (1 reference and 0 raw bytes)
  // CHECKED: stale.c:[[@LINE-10]] in 'keep_hidden_box': a stale reference is stored
  keep_hidden_box();
  still_collect_minor();
}
