/* Reads a heartbeat of dots, and prints the gaps between them in milliseconds.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MAX_GAPS = 1 << 20 };
static double gaps[MAX_GAPS];

static int ascending(const void *a, const void *b) {
  return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

int main(void) {
  char beats[4096];
  size_t count = 0;
  for (double last = 0; count < MAX_GAPS && read(0, beats, sizeof beats) > 0;) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double now = time.tv_sec * 1e3 + time.tv_nsec / 1e6;
    if (last != 0)
      gaps[count++] = now - last;
    last = now;
  }
  if (count == 0)
    return 1;
  qsort(gaps, count, sizeof *gaps, ascending);
  printf("p99.9 %.3f longest %.3f\n", gaps[count * 999 / 1000],
         gaps[count - 1]);
}
