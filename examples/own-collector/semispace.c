/* A whole copying collector, on the stack walker alone:
 *
 *   stillc --tables-only lists.ll semispace.c
 *
 * The word before an object is its number of references and of other words, or,
 * once it has been copied, the copy's address plus one. */
#include <stillpoint/walker.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 4096 };
static uint64_t spaces[2][WORDS], *space = spaces[0], *next = spaces[0];

static uint64_t refs_in(uint64_t header) { return header >> 32; }
static uint64_t words_in(uint64_t header) {
  return 1 + refs_in(header) + (uint32_t)header / 2;
}

static void forward(void **slot, void *from_space) {
  uint64_t *object = *slot;
  if ((uintptr_t)object - (uintptr_t)from_space - 1 >= sizeof spaces[0])
    return;
  uint64_t header = object[-1];
  if (header % 2 == 0) {
    memcpy(next, object - 1, words_in(header) * sizeof *next);
    object[-1] = (uintptr_t)(next + 1) + 1;
    next += words_in(header);
  }
  *slot = (void *)(object[-1] - 1);
}

static void collect(StillFrames *frames) {
  uint64_t *old = space;
  next = space = spaces[space == spaces[0]];
  StillRootVisitor roots = {.root = forward, .context = old};
  still_walk_frames(frames, &roots);
  still_walk_globals(&roots);
  for (uint64_t *scan = space; scan < next; scan += words_in(*scan))
    for (uint64_t i = 1; i <= refs_in(*scan); ++i)
      forward((void **)&scan[i], old);
  memset(old, 0xdb, sizeof spaces[0]);
}

/* Managed code calls still_call_with_frames(header, allocate). */
void *allocate(uint64_t header, StillFrames *frames) {
  if (next + words_in(header) > space + WORDS)
    collect(frames);
  if (next + words_in(header) > space + WORDS) {
    fputs("out of memory\n", stderr);
    exit(1);
  }
  uint64_t *object = memset(next, 0, words_in(header) * sizeof *next);
  next += words_in(header);
  *object = header;
  return object + 1;
}
