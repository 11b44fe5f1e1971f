/* Four threads update persistent search trees and publish each new version in
 * a shared table. Every update copies a path, so old versions become garbage
 * while the collector moves the rest.
 *
 *   utils/run examples/threads.c [UPDATES] */
#include <stillpoint/gc.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, KEYS = 50000 };

typedef struct Tree STILL_GC *Tree;
struct Tree {
  Tree left, right; /* still_alloc puts the references first. */
  long key, count;
};

static Tree versions[THREADS]; /* A global of references is a root. */
static long updates = 500000;

static Tree node(Tree left, Tree right, long key, long count) {
  Tree t = still_alloc(2, 2 * sizeof(long));
  t->left = left;
  t->right = right;
  t->key = key;
  t->count = count;
  return t;
}

/* A tree like `t` with one more of `key`. The recursive call may collect and
 * move `t`; nothing here needs to know. */
static Tree add(Tree t, long key) {
  if (!t)
    return node(0, 0, key, 1);
  if (key < t->key)
    return node(add(t->left, key), t->right, t->key, t->count);
  if (key > t->key)
    return node(t->left, add(t->right, key), t->key, t->count);
  return node(t->left, t->right, key, t->count + 1);
}

static long total(Tree t) {
  return t ? total(t->left) + t->count + total(t->right) : 0;
}

static void *work(void *argument) {
  long id = (long)argument;
  unsigned long long random = id + 1;
  for (long i = 0; i < updates; i++) {
    random = random * 6364136223846793005 + 1442695040888963407;
    versions[id] = add(versions[id], (random >> 33) % KEYS);
  }
  return 0;
}

int main(int argc, char **argv) {
  if (argc > 1)
    updates = atol(argv[1]);
  pthread_t threads[THREADS];
  for (long id = 0; id < THREADS; id++)
    pthread_create(&threads[id], 0, work, (void *)id);
  for (long id = 0; id < THREADS; id++) {
    pthread_join(threads[id], 0); /* Collections go on while this blocks. */
    printf("thread %ld: its tree holds %ld updates\n", id, total(versions[id]));
  }
}
