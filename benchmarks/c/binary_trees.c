/* binary_trees DEPTH THREADS: builds and drops perfect trees of every second
 * depth, beside one that stays alive. The threads share each depth's trees. */
#include "heap.h"

typedef struct Tree STILL_GC *Tree;
struct Tree {
  Tree left, right;
};

enum { MIN_DEPTH = 4, DEPTH_STEP = 2, DEPTH_LIMIT = 32 };

static int max_depth;
static long thread_count;
static _Atomic long nodes_at[DEPTH_LIMIT];

static Tree build(int depth) {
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

static void *work(void *id) {
  for (int depth = MIN_DEPTH; depth <= max_depth; depth += DEPTH_STEP) {
    long trees = 1L << (max_depth - depth + MIN_DEPTH), nodes = 0;
    for (long i = (long)id; i < trees; i += thread_count)
      nodes += count(build(depth));
    nodes_at[depth] += nodes;
  }
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 3 || atoi(argv[1]) >= DEPTH_LIMIT)
    return 2;
  max_depth = atoi(argv[1]);
  thread_count = atol(argv[2]);
  Tree kept = build(max_depth);
  run_threads(thread_count, work);
  for (int depth = MIN_DEPTH; depth <= max_depth; depth += DEPTH_STEP)
    printf("depth %d: %ld nodes\n", depth, nodes_at[depth]);
  printf("kept: %ld nodes\n", count(kept));
}
