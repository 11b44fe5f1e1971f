// References in memory whose type does not admit to them.
// RUN: %stress-test
// PLATFORMS: all

#include "Inputs/check.h"

typedef struct {
  int kind;
  union {
    double real;
    Ref object;
  } as;
} Value;

static __attribute__((noinline)) Value wrap(int64_t value) {
  return (Value){1, {.object = box(value)}};
}

static __attribute__((noinline)) Value pass_on(Value value) {
  collect();
  return value;
}

static __attribute__((noinline)) int64_t sum(Value a, Value b) {
  collect();
  return a.as.object->value + b.as.object->value;
}

static void union_only_passed_on(void) {
  Value first = wrap(1);
  Value second = pass_on(wrap(2));
  collect();
  EXPECT(sum(first, second) == 3);
}

static __attribute__((noinline)) void fill(void *room) {
  *(Ref *)room = box(3);
}
static __attribute__((noinline)) int64_t read_back(void *room) {
  return (*(Ref *)room)->value;
}

static void buffer_that_a_callee_fills(void) {
  _Alignas(8) char room[24];
  fill(room);
  collect();
  EXPECT(read_back(room) == 3);
}

typedef struct {
  int line;
  const char *next;
} Lexer;

static __attribute__((noinline)) void start(Lexer *lexer, const char *text) {
  lexer->next = text;
}
static __attribute__((noinline)) char take(Lexer *lexer) {
  return *lexer->next++;
}

static void raw_pointer_that_a_callee_leaves(void) {
  char STILL_GC *text = still_alloc(0, 8);
  text[0] = 'x';
  Lexer lexer;
  start(&lexer, (char *)text);
  collect();
  EXPECT(take(&lexer) == 'x');
}

int main(int argc, char **argv) {
  CASE(union_only_passed_on);
  CASE(buffer_that_a_callee_fills);
  CASE(raw_pointer_that_a_callee_leaves);
}
