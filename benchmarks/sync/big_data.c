/* big_data KIND COUNT: keeps COUNT things of one kind through several major
 * cycles, and then drops half. `stats=1` shows what that does to the pauses. */
#include <stillpoint/gc.h>
#include <stillpoint/native.h>

#include <stdlib.h>
#include <string.h>

typedef StillRef STILL_GC *Array;

static Array things;
static long count;

static void ignore(StillRef object, StillRef data) {}

static void list(long i) {
  Array cell = still_alloc(1, 0);
  cell[0] = things[0];
  things[0] = cell;
}

static void array(long i) { things[i] = still_alloc(0, 16); }

static void copies(long i) {
  array(i);
  if (i % (count / 8) == 0)
    things = still_resize(things, 2 * count);
}

static void weak_references(long i) {
  array(i);
  things[count + i] = still_ephemeron(things[i], 0);
}

static void ephemerons(long i) {
  array(i);
  things[count + i] = still_ephemeron(things[i], still_alloc(0, 8));
}

static void finalizers(long i) {
  array(i);
  still_add_finalizer(things[i], ignore, 0);
}

static void handles(long i) { still_handle_new(still_alloc(0, 16)); }

/* Its objects live just long enough to become old. */
static void run_cycles(void) {
  enum { RING = 1 << 18 };
  Array ring = still_alloc(RING, 0);
  for (long i = 0; i < 4 * count; i++)
    ring[i % RING] = still_alloc(0, 56);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*add)(long);
  } kinds[] = {{"list", list},
               {"array", array},
               {"copies", copies},
               {"weak_references", weak_references},
               {"ephemerons", ephemerons},
               {"finalizers", finalizers},
               {"handles", handles}};
  for (size_t k = 0; argc == 3 && k < sizeof kinds / sizeof *kinds; k++) {
    if (strcmp(kinds[k].name, argv[1]) != 0 || (count = atol(argv[2])) < 8)
      continue;
    things = still_alloc(2 * count, 0);
    for (long i = 0; i < count; i++)
      kinds[k].add(i);
    run_cycles();
    memset((void *)(things + count / 2), 0, count / 2 * sizeof(StillRef));
    run_cycles();
    return 0;
  }
  return 2;
}
