// The runtime's still_ref_count and the plugin's expansion of it agree.
// RUN: %stress-test

#include "Inputs/check.h"

static const uint32_t offsets[] = {8, 24};
static const StillLayout masked = {.size = 32, .ref_count = 2, .refs = offsets};
static const StillLayout aligned = {.size = 16, .flags = STILL_LAYOUT_ALIGN_16};
static uint64_t (*volatile out_of_line)(StillRef) = still_ref_count;

OPAQUE void expect_count(StillRef object, uint64_t count) {
  EXPECT(still_ref_count(object) == count);
  EXPECT(out_of_line(object) == count);
}

int main(void) {
  expect_count(still_alloc(3, 8), 3);
  expect_count(still_alloc_object(&masked, 0, 0), 0);
  expect_count(still_alloc_object(&aligned, 0, 0), 0);
  EXPECT(still_ref_count(still_alloc_object(&masked, 0, 0)) == 0);
}
