// Objects from STILL_NEW keep alive all that their types can lead to.
// RUN: %stress-test
// RUN: env STILL_OPTIONS=nursery=256k:verify=1 %run %t.exe
// RUN: %stillc -O2 -DSTARTS %s -o %t.exe && %stress %t.exe arrays_of_structs
// PLATFORMS: all

#include "Inputs/check.h"

#ifdef STARTS
STILL_ENCODING("plain,starts");
#endif

// The object's only address is then the one that the caller stores.
OPAQUE Ref watched(int64_t value, StillRef *weak) {
  Ref result = box(value);
  *weak = still_ephemeron(result, NULL);
  return result;
}

// A frame that is left over from a call may keep an object alive.
OPAQUE void wipe_stack(void) {
  volatile char bytes[8192];
  for (size_t i = 0; i < sizeof bytes; ++i)
    bytes[i] = 0;
}

struct Tree {
  double weight;
  struct {
    int count;
    Ref boxes[2];
  } branches[3];
};

static void nested(void) {
  struct Tree STILL_GC *tree = STILL_NEW(struct Tree);
  EXPECT(tree->weight == 0 && !tree->branches[2].boxes[1]);
  for (int i = 0; i < 6; ++i) {
    Ref made = box(i);
    tree->branches[i / 2].boxes[i % 2] = made;
  }
  collect();
  for (int i = 0; i < 6; ++i)
    EXPECT(tree->branches[i / 2].boxes[i % 2]->value == i);
}

struct Untyped {
  Ref typed;
  void *raw;
  union {
    double number;
    Ref object;
  } either;
  _Alignas(8) char storage[16];
};

struct Integer {
  Ref typed;
  uintptr_t address;
};

static struct Untyped STILL_GC *untyped;
static struct Integer STILL_GC *integer;
static StillRef weak[5];

OPAQUE void fill_untyped(void) {
  untyped->typed = watched(0, &weak[0]);
  untyped->raw = (void *)&watched(1, &weak[1])->value;
  untyped->either.object = watched(2, &weak[2]);
  Ref stored = watched(3, &weak[3]);
  memcpy((char *)untyped->storage + 8, &stored, sizeof stored);
  integer->address = (uintptr_t)watched(4, &weak[4]);
}

static void ambiguous_words(void) {
  untyped = STILL_NEW(struct Untyped);
  integer = STILL_NEW(struct Integer);
  collect();
  fill_untyped();
  wipe_stack();
  collect();
  for (int i = 0; i < 5; ++i)
    EXPECT(still_ephemeron_key(weak[i]));
  EXPECT(untyped->typed->value == 0);
  EXPECT(*(int64_t *)untyped->raw == 1);
  EXPECT(untyped->either.object->value == 2);
  EXPECT((*(Ref STILL_GC *)(untyped->storage + 8))->value == 3);
  EXPECT(((Ref)integer->address)->value == 4);
}

struct Wide {
  _Alignas(16) double lanes[2];
  Ref owner;
  int64_t more;
};

static void aligned(void) {
  for (int count = 1; count < 5; ++count) {
    struct Wide STILL_GC *one = STILL_NEW(struct Wide);
    struct Wide STILL_GC *many = STILL_NEW_ARRAY(struct Wide, unknown(count));
    __int128 STILL_GC *numbers = STILL_NEW_ARRAY(__int128, unknown(count));
    Ref owner = box(count);
    one->owner = many[count - 1].owner = owner;
    collect();
    EXPECT(((uintptr_t)one | (uintptr_t)many | (uintptr_t)numbers) % 16 == 0);
    EXPECT(one->owner->value == count && many[count - 1].owner == one->owner);
  }
}

static void arrays_of_structs(void) {
  for (int count = 0; count < 5000; count = count * 7 + 1) {
    struct Box STILL_GC *boxes = STILL_NEW_ARRAY(struct Box, count);
    for (int i = count - 1; i >= 0; i -= 1 + i / 2) {
      Ref made = box(i);
      boxes[i].next = made;
    }
    collect();
    for (int i = count - 1; i >= 0; i -= 1 + i / 2)
      EXPECT(boxes[i].next->value == i && boxes[i].value == 0);
  }
}

enum { LONG = 70001 };

struct Long {
  int count;
  struct Box boxes[LONG];
  void *raw[300];
};

static void long_members(void) {
  struct Long STILL_GC *object = STILL_NEW(struct Long);
  for (int i = LONG - 1; i >= 0; i -= 9999)
    object->boxes[i].next = box(i);
  object->raw[299] = (void *)box(-1);
  collect();
  for (int i = LONG - 1; i >= 0; i -= 9999)
    EXPECT(object->boxes[i].next->value == i);
  EXPECT(((Ref)object->raw[299])->value == -1);
}

static int give_up(uint64_t bytes) {
  EXPECT(bytes > UINT32_MAX);
  _Exit(0);
}

// This one ends the program.
static void overflowing_count(void) {
  static void STILL_GC *volatile array;
  still_on_out_of_memory(give_up);
  array = STILL_NEW_ARRAY(double, (UINT64_C(1) << 61) + unknown(1));
  EXPECT(!array);
}

int main(int argc, char **argv) {
  CASE(nested);
  CASE(ambiguous_words);
  CASE(aligned);
  CASE(arrays_of_structs);
  CASE(long_members);
  CASE(overflowing_count);
}
