// An object whose address the program has seen stays where it is.
// RUN: %edge-test-with-library
// RUN: %stillc -O2 -flto %s %S/Inputs/library.c -o %t.exe && %stress %t.exe
// RUN: ! env STILL_OPTIONS=stress=1:without=exposure %run %t.exe hashes

#include "Inputs/edge.h"

static Ref volatile held;

static uint32_t hash_of(Ref object) {
  return (uint32_t)(((uintptr_t)object * 0x9e3779b97f4a7c15U) >> 32);
}

OPAQUE uint32_t hash_of_new_object(void) { return hash_of(held = box(1)); }

static void hashes(void) {
  const uint32_t before = hash_of_new_object();
  scrub();
  churn();
  EXPECT(hash_of(held) == before);
}

static void hash_through_a_union(void) {
  union {
    Ref object;
    uintptr_t bits;
  } pun = {held = box(1)};
  const uintptr_t before = pun.bits * 31;
  pun.bits = 0;
  churn();
  pun.object = held;
  EXPECT(pun.bits * 31 == before);
}

static void hash_of_a_field(void) {
  Ref pair = box(1);
  pair->next = box(2);
  const uint64_t before = hash_bytes((void *)&pair->next, sizeof(Ref));
  churn();
  EXPECT(hash_bytes((void *)&pair->next, sizeof(Ref)) == before);
}

static void hash_of_a_variable(void) {
  Ref key = held = box(1);
  const uint64_t before = hash_bytes(&key, sizeof key);
  key = 0;
  scrub();
  churn();
  key = held;
  EXPECT(hash_bytes(&key, sizeof key) == before);
}

OPAQUE uint64_t mix(uintptr_t word) { return word % 8191; }

OPAQUE uint64_t hash_of_key(const void *key) {
  uintptr_t word;
  memcpy(&word, key, sizeof word);
  return mix(word);
}

static void hash_in_another_function(void) {
  Ref key = box(1), pair = box(2);
  pair->next = box(3);
  const uint64_t of_key = hash_of_key(&key), of_field = hash_of_key((void *)pair);
  scrub();
  churn();
  EXPECT(hash_of_key(&key) == of_key && hash_of_key((void *)pair) == of_field);
}

static int by_address(const void *a, const void *b) {
  Ref x = *(const Ref *)a, y = *(const Ref *)b;
  return (x > y) - (x < y);
}

static void order(void) {
  enum { COUNT = 40 };
  Ref list = 0, set[COUNT];
  for (int i = 0; i < COUNT; i++) {
    set[i] = box(i);
    set[i]->next = list;
    list = set[i];
  }
  qsort(set, COUNT, sizeof(Ref), by_address);
  churn();
  for (Ref each = list; each; each = each->next)
    EXPECT(bsearch(&each, set, COUNT, sizeof(Ref), by_address));
}

static void integer_over_a_collection(void) {
  const uintptr_t word = (uintptr_t)box(7);
  churn();
  EXPECT(((Ref)word)->value == 7);
}

struct Slice {
  const char *start;
  size_t length;
};

OPAQUE struct Slice first_word(const char *line) {
  return (struct Slice){line, strcspn(line, " ")};
}

static void returned_slice(void) {
  const struct Slice word = first_word((char *)text("hello world"));
  churn();
  EXPECT(word.length == 5 && memcmp(word.start, "hello", 5) == 0);
}

static const char *cursor;
static void begin_parsing(const char *source) { cursor = source; }

static void cursor_in_a_global(void) {
  begin_parsing((char *)text("123"));
  int sum = 0;
  for (; *cursor; cursor++) {
    churn();
    sum += *cursor - '0';
  }
  EXPECT(sum == 6);
}

static void pointer_into_itself(void) {
  struct Small {
    char *data;
    char buffer[8];
  };
  struct Small STILL_GC *small = still_alloc(0, sizeof *small);
  small->data = (char *)small->buffer;
  strcpy(small->data, "abc");
  churn();
  EXPECT(small->data == (char *)small->buffer && small->data[2] == 'c');
}

OPAQUE int number_in(StillRef context) { return (int)(uintptr_t)context; }

static void small_integer(void) {
  StillRef context = (StillRef)(uintptr_t)unknown(42);
  churn();
  EXPECT(number_in(context) == 42);
}

int main(int argc, char **argv) {
  CASE(hashes);
  CASE(hash_through_a_union);
  CASE(hash_of_a_field);
  CASE(hash_of_a_variable);
  CASE(hash_in_another_function);
  CASE(order);
  CASE(integer_over_a_collection);
  CASE(returned_slice);
  CASE(cursor_in_a_global);
  CASE(pointer_into_itself);
  CASE(small_integer);
}
