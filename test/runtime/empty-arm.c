// An arm of a union that holds no references needs no layout, in the collector
// and in the stand-alone walker alike.
// RUN: %stillc %s -o %t.exe && %stress %t.exe
// RUN: %stillc --tables-only -DWALKER %s -o %t.exe && %run %t.exe

#include <stillpoint/gc.h>
#include <stillpoint/walker.h>

enum { REAL, OBJECT };

struct Value {
  uint64_t kind;
  union {
    double real;
    StillRef object;
  } as;
};

static const uint32_t first[] = {0};
static const StillLayout reference = {8, 0, 1, 0, first};
static const StillCase arms[] = {{0, 4, REAL, REAL, 8, 0},
                                 {0, 4, OBJECT, OBJECT, 8, &reference}};
static const StillLayout value = {16, 0, 0, 2, 0, arms};

STILL_LAYOUT(value) struct Value number = {REAL, {1.5}};
STILL_LAYOUT(value) struct Value boxed = {OBJECT};

#ifdef WALKER
static void count(void **slot, void *roots) { ++*(int *)roots; }

int main(void) {
  int roots = 0;
  StillRootVisitor visitor = {.root = count, .context = &roots};
  still_walk_globals(&visitor);
  return roots != 1;
}
#else
int main(void) {
  boxed.as.object = still_alloc_tagged(7, 0, 8);
  still_collect();
  return number.as.real != 1.5 || still_tag(boxed.as.object) != 7;
}
#endif
