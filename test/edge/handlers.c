// An allocation may run the handler for running out of memory, and a finalizer
// may run after an object's last use.
// RUN: for level in -O0 -O2; do %stillc $level %s -o %t.exe && \
// RUN:   env STILL_OPTIONS=max_heap=64M %run %t.exe || exit 1; done

#include "Inputs/edge.h"
#include <setjmp.h>

enum { MIB = 1 << 20 };
static Text cache;
static Text volatile result;

static int drop_cache(uint64_t bytes) {
  const int had = cache != 0;
  cache = 0;
  return had;
}

OPAQUE int read_around_allocation(void) {
  const int before = cache ? cache[0] : 0;
  result = still_alloc(0, 40 * MIB);
  return before + (cache ? cache[1] : 100);
}

OPAQUE void fill_cache(void) {
  cache = still_alloc(0, 40 * MIB);
  cache[0] = 1;
}

static void handler_frees(void) {
  still_on_out_of_memory(drop_cache);
  fill_cache();
  scrub();
  EXPECT(read_around_allocation() == 101);
  result = 0;
}

static jmp_buf escape;
static int progress;

static int give_up(uint64_t bytes) { longjmp(escape, 1); }

OPAQUE void allocate_too_much(void) {
  progress = 1;
  result = still_alloc(0, 100 * MIB);
  progress = 2;
}

static void handler_leaves(void) {
  still_on_out_of_memory(give_up);
  if (setjmp(escape) == 0)
    allocate_too_much();
  EXPECT(progress == 1);
}

static int is_released;
static void release(StillRef object, StillRef data) { is_released = 1; }

static void kept_alive(void) {
  still_finalize_on_demand();
  Ref owner = box(0);
  still_add_finalizer(owner, release, 0);
  scrub();
  churn();
  still_run_finalizers();
  EXPECT(!is_released);
  still_keep_alive(owner);
}

int main(int argc, char **argv) {
  CASE(handler_frees);
  CASE(handler_leaves);
  CASE(kept_alive);
}
