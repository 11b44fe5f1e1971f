/* DEPTH TREES: calls `churn`, from wherever it was linked. Native code. */
#include <stdio.h>
#include <stdlib.h>

long churn(long depth, long trees);

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  printf("%ld\n", churn(atol(argv[1]), atol(argv[2])));
}
