/* Sums the node numbers of a binary tree of depth `size`. Each node is a step
 * that starts its children and waits for their sums. */
#include "programs.h"

static void sum_subtree(StillRef environment, StillRef tag) {
  Batch batch = environment;
  const long long node = unbox(tag) + 1;
  long long sum = node;
  if (node < 1LL << unbox(batch->input)) {
    still_putt(batch->tags, box(2 * node));
    still_putt(batch->tags, box(2 * node - 1));
    sum += unbox(still_get(batch->results, 2 * node, NULL));
    sum += unbox(still_get(batch->results, 2 * node + 1, NULL));
  }
  still_put(batch->results, node, NULL, box(sum));
}

void tree(int size) {
  StillItemsRef sums = run_batch(sum_subtree, box(size), 1);
  printf("tree %lld\n", unbox(still_get(sums, 1, NULL)));
}
