/* Counts the primes below `size` thousand by trial division, with a step for
 * each thousand. */
#include "programs.h"

static int is_prime(unsigned n) {
  if (n < 3 || n % 2 == 0)
    return n == 2;
  for (unsigned divisor = 3; divisor * divisor <= n; divisor += 2)
    if (n % divisor == 0)
      return 0;
  return 1;
}

static void count_thousand(StillRef environment, StillRef tag) {
  Batch batch = environment;
  int count = 0;
  for (unsigned n = 1000 * unbox(tag), end = n + 1000; n < end; ++n)
    count += is_prime(n);
  still_put(batch->results, unbox(tag), NULL, box(count));
}

void primes(int size) {
  printf("primes %lld\n",
         sum_items(run_batch(count_thousand, NULL, size), size));
}
