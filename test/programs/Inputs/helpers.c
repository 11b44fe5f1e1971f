/* The helpers of check.h, for programs in IR. */
#include "check.h"

void expect_box(Ref found, int64_t value) { EXPECT(found->value == value); }
