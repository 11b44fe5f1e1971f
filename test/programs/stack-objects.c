// References in variables that stay in memory.
// RUN: %stress-test
// PLATFORMS: all

#include "Inputs/check.h"

typedef struct {
  int32_t key;
  Ref value;
} Entry;

OPAQUE void fill(Ref *slots, int count) {
  for (int i = 0; i < count; ++i)
    slots[i] = box(i + 1);
}

OPAQUE int64_t sum(const Ref *slots, int count) {
  int64_t total = 0;
  collect();
  for (int i = 0; i < count; ++i)
    total += slots[i]->value;
  return total;
}

OPAQUE void touch(void *memory) {
  __asm__ volatile("" : : "r"(memory) : "memory");
}

// Leaves stale references where the next call's frame will be.
OPAQUE void litter_the_stack(void) {
  Ref stale[64];
  Ref one = box(0);
  for (int i = 0; i < 64; ++i)
    stale[i] = one;
  touch(stale);
}

static void out_parameter(void) {
  Ref result;
  fill(&result, 1);
  collect();
  EXPECT(result->value == 1);
}

OPAQUE int64_t address_of_parameter(Ref parameter) {
  return sum(&parameter, 1);
}

static void parameter(void) { EXPECT(address_of_parameter(box(3)) == 3); }

OPAQUE int64_t collect_before_initialising(void) {
  Ref late[8];
  collect();
  fill(late, 8);
  return sum(late, 8);
}

static void uninitialised(void) {
  litter_the_stack();
  collect();
  EXPECT(collect_before_initialising() == 36);
}

static void indexed_structs(void) {
  Entry table[2][3];
  for (int i = 0; i < unknown(6); ++i)
    table[i / 3][i % 3] = (Entry){i, box(i)};
  collect();
  for (int i = 0; i < unknown(6); ++i)
    EXPECT(table[i / 3][i % 3].value->value == table[i / 3][i % 3].key);
}

static void variable_length(void) {
  Ref outside = box(7);
  for (int count = 0; count < unknown(4); ++count) {
    Ref first[count + 1];
    fill(first, count + 1);
    {
      Entry second[count + 1][2];
      second[count][1].value = box(count);
      collect();
      EXPECT(second[count][1].value->value == count);
    }
    EXPECT(sum(first, count + 1) == (count + 1) * (count + 2) / 2);
  }
  collect();
  EXPECT(outside->value == 7);
}

static void from_alloca(void) {
  Ref *slots = __builtin_alloca(unknown(3) * sizeof(Ref));
  for (int i = 0; i < 3; ++i)
    slots[i] = box(i + 1);
  EXPECT(sum(slots, 3) == 6);
}

static void over_aligned(void) {
  _Alignas(128) Ref aligned[3];
  char scratch[unknown(40)];
  Ref plain = box(9);
  touch(scratch);
  fill(aligned, 3);
  EXPECT((uintptr_t)aligned % 128 == 0);
  EXPECT(sum(aligned, 3) == 6 && plain->value == 9);
}

// Code generation would like these to share one slot.
static void disjoint_scopes(void) {
  for (int i = 0; i < unknown(2); ++i) {
    {
      Ref references[4];
      fill(references, 4);
      EXPECT(sum(references, 4) == 10);
    }
    {
      int64_t numbers[4] = {1, 2, 3, 4};
      touch(numbers);
      collect();
      EXPECT(numbers[3] == 4);
    }
  }
}

static void large_frame(void) {
  struct {
    Ref low;
    char padding[200000];
    Ref high[10000];
  } frame;
  Ref plain = box(5);
  fill(&frame.low, 1);
  fill(&frame.high[9998], 2);
  EXPECT(sum(&frame.high[9998], 2) == 3 &&
         frame.low->value + plain->value == 6);
}

typedef struct Scope {
  struct Scope *outer;
  Ref value;
} Scope;

// Callees store young objects into frames that earlier collections have seen.
OPAQUE void descend(Scope *outer, int depth) {
  Scope scope = {outer, box(depth)};
  if (depth > 0) {
    descend(&scope, depth - 1);
    EXPECT(scope.value->value == depth + 100);
    return;
  }
  for (; outer; outer = outer->outer)
    outer->value = box(outer->value->value + 100);
  collect();
}

static void written_by_callees(void) { descend(NULL, 12); }

OPAQUE int64_t total_of(Ref list) {
  collect();
  return list ? list->value + total_of(list->next) : 0;
}

static void as_a_reference(void) {
  struct Box head = {box(2), 1};
  Ref list = box(4);
  list->next = (Ref)&head;
  EXPECT(total_of(unknown(1) ? list : (Ref)&head) == 7);
  list->next = (Ref)0;
}

static void dummy_list_head(void) {
  Ref head = (Ref)0;
  Ref STILL_GC *tail = (Ref STILL_GC *)&head;
  for (int i = 1; i <= unknown(4); ++i) {
    *tail = box(i);
    tail = &(*tail)->next;
  }
  EXPECT(total_of(head) == 10);
}

static int64_t released;
static void release(Ref *variable) { released = sum(variable, 1); }

static void cleanup_attribute(void) {
  {
    __attribute__((cleanup(release))) Ref scoped = box(11);
    collect();
  }
  EXPECT(released == 11);
}

static void compound_literal(void) {
  EXPECT(sum((Ref[]){box(1), box(2), box(3)}, 3) == 6);
}

static void computed_goto(void) {
  static void *const operations[] = {&&push, &&add, &&done};
  static const int code[] = {0, 0, 0, 1, 1, 2};
  Ref stack[4], *top = stack, constant = box(5);
  const int *next = code + unknown(0);
  goto *operations[*next++];
push:
  *top++ = box(constant->value);
  goto *operations[*next++];
add:
  --top;
  top[-1] = box(top[-1]->value + top[0]->value);
  goto *operations[*next++];
done:
  collect();
  EXPECT(stack[0]->value == 15 && constant->value == 5);
}

int main(int argc, char **argv) {
  CASE(out_parameter);
  CASE(parameter);
  CASE(uninitialised);
  CASE(indexed_structs);
  CASE(variable_length);
  CASE(from_alloca);
  CASE(over_aligned);
  CASE(disjoint_scopes);
  CASE(large_frame);
  CASE(written_by_callees);
  CASE(as_a_reference);
  CASE(dummy_list_head);
  CASE(cleanup_attribute);
  CASE(compound_literal);
  CASE(computed_goto);
}
