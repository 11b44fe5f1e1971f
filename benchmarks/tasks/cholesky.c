/* Factors a matrix of `size` by `size` tiles as L times its transpose.
 *
 * Item (i, j, k) is tile (i, j) after k updates, and (i, j, j + 1) is that tile
 * of L. Each has a step, which waits for the tiles that it needs. The matrix is
 * built from a known L, which the result is checked against. */
#include "programs.h"

#include <math.h>

enum { width = 48 };
typedef double STILL_GC *Tile;

typedef struct Version STILL_GC *Version;
struct Version {
  int i, j, k;
};

typedef struct Factoring STILL_GC *Factoring;
struct Factoring {
  StillTagsRef tags;
  StillItemsRef tiles;
  int size;
};

static Version version(int i, int j, int k) {
  Version made = still_alloc(0, sizeof *made);
  made->i = i;
  made->j = j;
  made->k = k;
  return made;
}

static Tile get_tile(Factoring graph, int i, int j, int k) {
  return still_get(graph->tiles, 0, version(i, j, k));
}

static double known_factor(int row, int column) {
  return column > row ? 0 : column == row ? 2 : 1.0 / (row + 1);
}

static double matrix_element(int row, int column) {
  const int low = row < column ? row : column, high = row + column - low;
  return low / ((row + 1.0) * (column + 1.0)) + 2 * known_factor(high, low);
}

static double dot(Tile a, int a_row, Tile b, int b_row, int length) {
  double sum = 0;
  for (int n = 0; n < length; ++n)
    sum += a[a_row * width + n] * b[b_row * width + n];
  return sum;
}

static void update(Tile out, Tile in, Tile left, Tile right) {
  for (int r = 0; r < width; ++r)
    for (int c = 0; c < width; ++c)
      out[r * width + c] = in[r * width + c] - dot(left, r, right, c, width);
}

/* A tile on the diagonal passes itself as `diagonal`. */
static void solve(Tile out, Tile in, Tile diagonal) {
  for (int r = 0; r < width; ++r)
    for (int c = 0; c < (out == diagonal ? r + 1 : width); ++c) {
      const double rest = in[r * width + c] - dot(out, r, diagonal, c, c);
      out[r * width + c] = out == diagonal && r == c
                               ? sqrt(rest)
                               : rest / diagonal[c * width + c];
    }
}

static void compute_tile(StillRef environment, StillRef tag) {
  Factoring graph = environment;
  const int i = ((Version)tag)->i, j = ((Version)tag)->j, k = ((Version)tag)->k;
  Tile out = still_alloc(0, sizeof(double[width][width]));
  if (k == 0) {
    for (int n = 0; n < width * width; ++n)
      out[n] = matrix_element(i * width + n / width, j * width + n % width);
  } else if (k <= j) {
    update(out, get_tile(graph, i, j, k - 1), get_tile(graph, i, k - 1, k),
           get_tile(graph, j, k - 1, k));
  } else {
    solve(out, get_tile(graph, i, j, j),
          i == j ? out : get_tile(graph, j, j, k));
  }
  still_put(graph->tiles, 0, tag, out);
  if (k <= j)
    still_putt(graph->tags, version(i, j, k + 1));
}

static void start_factoring(StillRef environment) {
  Factoring graph = environment;
  for (int i = 0; i < graph->size; ++i)
    for (int j = 0; j <= i; ++j)
      still_putt(graph->tags, version(i, j, 0));
}

void cholesky(int size) {
  Factoring graph = still_alloc(2, sizeof graph->size);
  graph->tags = still_tags();
  graph->tiles = still_items("tiles", NULL);
  graph->size = size;
  still_prescribe(graph->tags, compute_tile, graph);
  still_run(start_factoring, graph);

  int right = 0, all = 0;
  for (int i = 0; i < size; ++i)
    for (int j = 0; j <= i; ++j) {
      Tile tile = get_tile(graph, i, j, j + 1);
      for (int n = 0; n < width * width; ++n, ++all)
        right += fabs(tile[n] - known_factor(i * width + n / width,
                                             j * width + n % width)) < 1e-9;
    }
  printf("cholesky %d of %d right\n", right, all);
}
