/* The functions that the hazards declare, and the checks that they make. */
#include <stillpoint/gc.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef int64_t STILL_GC *Box;
typedef StillRef STILL_GC *Cell;
typedef struct {
  Box data;
  int64_t length;
} Slice;

void expect(int64_t found, int64_t wanted) {
  if (found == wanted)
    return;
  fprintf(stderr, "found %lld, wanted %lld\n", (long long)found,
          (long long)wanted);
  _Exit(1);
}

void may_collect(void) { still_collect(); }

Cell allocate(int64_t bytes) { return still_alloc(bytes / 8, 0); }

/* Four raw words: `value` and its successors. */
Box box(int64_t value) {
  Box result = still_alloc(0, 32);
  for (int i = 0; i < 4; ++i)
    result[i] = value + i;
  return result;
}

void expect_box(Box found, int64_t value) { expect(*found, value); }

/* Four references, each to one box. */
Cell cell(int64_t value) {
  Cell result = allocate(32);
  result[0] = result[1] = result[2] = result[3] = box(value);
  return result;
}

void expect_cell(Cell found, int64_t value) { expect_box(found[0], value); }

void use(Box found) { expect_box(found, 42); }

Slice make_slice(void) { return (Slice){box(42), 4}; }

void fill_slot(Box *slot) { *slot = box(42); }

void inspect(Box *slot) {
  may_collect();
  use(*slot);
}

void fill(char *buffer) {
  may_collect();
  *buffer = 1;
}

void eight(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f,
           int64_t g, int64_t h) {
  may_collect();
  expect(a + b + c + d + e + f + g * 10 + h * 100, 891);
}

int log_values(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  may_collect();
  expect(va_arg(arguments, double) == 2.5, 1);
  va_end(arguments);
  return 1;
}
