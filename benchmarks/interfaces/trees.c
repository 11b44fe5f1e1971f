/* The work that each way of building and loading code is timed on. */
#include <stillpoint/gc.h>

typedef struct Tree STILL_GC *Tree;
struct Tree {
  Tree left, right;
};

static Tree build(long depth) {
  Tree left = depth ? build(depth - 1) : 0;
  Tree right = depth ? build(depth - 1) : 0;
  Tree tree = still_alloc(2, 0);
  tree->left = left;
  tree->right = right;
  return tree;
}

static long count(Tree tree) {
  return tree->left ? 1 + count(tree->left) + count(tree->right) : 1;
}

long churn(long depth, long trees) {
  long nodes = 0;
  for (long i = 0; i < trees; i++)
    nodes += count(build(depth));
  return nodes;
}
