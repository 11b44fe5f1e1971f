/* What every file of random C programs starts with. */
#ifdef NEVER_COLLECT
#include <stillpoint/runtime.h>
#else
#include <stillpoint/gc.h>
#endif

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

typedef struct Node STILL_GC *Ref;
struct Node {
  Ref child[2];
  uint64_t data[2];
};

/* Each target passes these in its own way. */
typedef struct {
  Ref a;
} One;
typedef struct {
  Ref a, b;
} Two;
typedef struct {
  float x;
  int n;
  Ref a;
} Mixed;
typedef struct {
  Ref a;
  double x;
} Weighted;
typedef struct {
  char c;
  Ref a;
  Two more[2];
} Large;

/* In Harness.cpp. */
STILL_LEAF void observe(uint64_t *sum, uint64_t value);
void call_back(void (*function)(void *), void *argument);
void call_on_new_thread(void (*function)(void *), void *argument);
void scramble_bytes(void *words, void (*collect)(void));
STILL_COOPERATIVE Ref native_node(Ref first, Ref second);

static volatile uint64_t zero;

static Ref node(Ref left, Ref right, uint64_t number) {
  Ref result = still_alloc(2, 16);
  result->child[0] = left;
  result->child[1] = right;
  result->data[number % 2] = number;
  return result;
}

static Ref either(Ref preferred, Ref fallback) {
  return preferred ? preferred : fallback;
}

__attribute__((noinline)) static void churn(void) {
  static _Thread_local Ref volatile garbage;
  garbage = node(0, 0, 0);
}

__attribute__((noinline)) static void observe_node(uint64_t *sum, Ref node,
                                                   int depth) {
  observe(sum, node ? node->data[0] * 31 + node->data[1] : 0);
  for (int i = 0; node && depth > 0 && i < 2; ++i)
    observe_node(sum, node->child[i], depth - 1);
}
