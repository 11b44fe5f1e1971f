/* Usage: programs NAME SIZE [NAME SIZE]... */
#include "programs.h"

#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name;
  void (*run)(int size);
} programs[] = {{"cholesky", cholesky},
                {"fib", fib},
                {"mandelbrot", mandelbrot},
                {"nbody", nbody},
                {"primes", primes},
                {"ring", ring},
                {"tree", tree},
                {"wavefront", wavefront},
                {NULL, NULL}};

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i += 2) {
    int found = 0;
    while (programs[found].name && strcmp(programs[found].name, argv[i]) != 0)
      ++found;
    if (!programs[found].name || i + 1 == argc || atoi(argv[i + 1]) < 1) {
      fprintf(stderr, "usage: %s NAME SIZE [NAME SIZE]...\n", argv[0]);
      return 2;
    }
    programs[found].run(atoi(argv[i + 1]));
  }
  return 0;
}
