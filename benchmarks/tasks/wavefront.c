/* Counts the monotone paths across a square grid, modulo a prime. Each cell is
 * a step, which gets the items of the cells above it and to its left. */
#include "programs.h"

enum { modulus = 1000003 };

static void count_paths(StillRef environment, StillRef tag) {
  Batch batch = environment;
  const unsigned side = unbox(batch->input), cell = unbox(tag);
  const unsigned row = cell / side, column = cell % side;
  long long paths = cell == 0;
  if (row > 0)
    paths += unbox(still_get(batch->results, cell - side, NULL));
  if (column > 0)
    paths += unbox(still_get(batch->results, cell - 1, NULL));
  still_put(batch->results, cell, NULL, box(paths % modulus));
  if (column == 0 && row + 1 < side)
    still_putt(batch->tags, box(cell + side));
  if (column + 1 < side)
    still_putt(batch->tags, box(cell + 1));
}

void wavefront(int size) {
  StillItemsRef cells = run_batch(count_paths, box(size), 1);
  printf("wavefront %lld\n", unbox(still_get(cells, size * size - 1, NULL)));
}
