/* The iterations that a square picture takes, with a step for each row. */
#include "programs.h"

enum { max_iterations = 1000 };

static void draw_row(StillRef environment, StillRef tag) {
  Batch batch = environment;
  const double ci = 3.0 * unbox(tag) / batch->size - 1.5;
  long long iterations = 0;
  for (int column = 0; column < batch->size; ++column) {
    const double cr = 3.0 * column / batch->size - 2.0;
    double zr = 0, zi = 0;
    for (int i = 0; i < max_iterations && zr * zr + zi * zi <= 4; ++i) {
      const double next = zr * zr - zi * zi + cr;
      zi = 2 * zr * zi + ci;
      zr = next;
      ++iterations;
    }
  }
  still_put(batch->results, unbox(tag), NULL, box(iterations));
}

void mandelbrot(int size) {
  printf("mandelbrot %lld\n", sum_items(run_batch(draw_row, NULL, size), size));
}
