// The promises of the task model, under each scheduler.
// RUN: %stillc %s -o %t.exe
// RUN: for scheduler in threads pool steal; do \
// RUN:   env STILL_OPTIONS=scheduler=$scheduler:workers=3:stress=5:verify=1 \
// RUN:     %run %t.exe || exit 1; done
// RUN: %if native %{ env STILL_OPTIONS=fiber_stack=64K %run %t.exe crowd %}
// PLATFORMS: all

#include "../programs/Inputs/check.h"

#include <stillpoint/tasks.h>
#include <stillpoint/threads.h>

static StillTagsRef tags;
static StillItemsRef items;
static _Atomic int64_t total;
static int tag_count;
static StillFailure failure;

static void put_tags(StillRef unused) {
  for (int i = 0; i < tag_count; ++i)
    still_putt(tags, box(i));
}

static int run_steps(StillTagsRef collection, StillStep step, int count) {
  tags = collection;
  items = still_items("cells", NULL);
  total = 0;
  tag_count = count;
  still_prescribe(tags, step, 0);
  return still_try_run(put_tags, 0, &failure);
}

static int64_t number(StillRef boxed) { return ((Ref)boxed)->value; }

/* Keys are equal but never the same object, and each step's effect is before
 * its get. */
static void chain_step(StillRef unused, StillRef tag) {
  total += 1;
  const int64_t next = number(tag) + 1;
  const int64_t after =
      next == tag_count ? 0 : number(still_get(items, 0, box(next)));
  still_put(items, 0, box(next - 1), box(after + 1));
}

static void waiting(void) {
  EXPECT(run_steps(still_tags(), chain_step, 40) == 0);
  EXPECT(total == 40 && number(still_get(items, 0, box(0))) == 40);
}

/* Nobody puts the item until all the others wait for it. */
static void gather_step(StillRef unused, StillRef tag) {
  if (++total == tag_count)
    still_put(items, 0, 0, box(1));
  EXPECT(number(still_get(items, 0, 0)) == 1 && number(tag) < tag_count);
}

static void crowd(void) { EXPECT(run_steps(still_tags(), gather_step, 100001) == 0); }

static void cycle_step(StillRef unused, StillRef tag) {
  total += 1;
  still_putt(tags, box((number(tag) + 1) % 500));
}

static void unique_tags(void) {
  EXPECT(run_steps(still_unique_tags(), cycle_step, 3) == 0 && total == 500);
}

static void put_step(StillRef unused, StillRef tag) {
  still_put(items, 7, 0, tag);
}

static void get_step(StillRef unused, StillRef tag) { still_get(items, 8, 0); }
static void raise_step(StillRef unused, StillRef tag) { still_raise(box(9)); }

static void failures(void) {
  EXPECT(run_steps(still_tags(), put_step, 2) == STILL_FAILURE_SECOND_PUT);
  EXPECT(strstr(failure.message, "second put of key 7 of item collection 'cells'"));
  EXPECT(run_steps(still_tags(), get_step, 3) == STILL_FAILURE_STILL_WAITING);
  EXPECT(strstr(failure.message, "3 steps still waiting, one of them for key 8"));
  EXPECT(run_steps(still_tags(), raise_step, 3) == STILL_FAILURE_EXCEPTION);
  EXPECT(number(failure.exception) == 9);
}

static void add_range(StillRef scale, int64_t begin, int64_t end) {
  EXPECT(end - begin <= 7);
  for (; begin < end; ++begin)
    total += number(scale) * box(begin)->value;
}

static void loops(void) {
  total = 0;
  still_parallel_for(-10, 101, 7, add_range, box(2));
  EXPECT(total == 2 * (5050 - 55));
}

int main(int argc, char **argv) {
  if (argc == 2)
    CASE(crowd);
  CASE(failures);
  CASE(waiting);
  CASE(unique_tags);
  CASE(loops);
}
