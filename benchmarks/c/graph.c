/* graph STEPS THREADS: rewires long-lived cyclic graphs. Each step searches a
 * vertex's neighbourhood with a fresh work list, then replaces one of its edges
 * and its history, so that old objects keep pointing to new ones. The threads
 * share the graphs out, which makes the output the same for any number. */
#include "heap.h"

typedef struct Vertex STILL_GC *Vertex;
typedef struct List STILL_GC *List;

enum { GRAPHS = 8, VERTICES = 20000, DEGREE = 4, RADIUS = 2, NEARBY = 64 };

struct Vertex {
  Vertex edges[DEGREE];
  List history;
  unsigned long weight;
};

struct List {
  List next;
  Vertex vertex;
  unsigned long cost;
};

static long steps, thread_count;
static unsigned long checksums[GRAPHS];

static unsigned next_random(unsigned long long *state) {
  *state = *state * 6364136223846793005 + 1442695040888963407;
  return *state >> 33;
}

static List push(List next, Vertex vertex, unsigned long cost) {
  List list = still_alloc(2, sizeof(unsigned long));
  list->next = next;
  list->vertex = vertex;
  list->cost = cost;
  return list;
}

/* The end of the cheapest path of RADIUS edges from `start`. */
static List cheapest_path(Vertex start) {
  List frontier = push(0, start, 0);
  for (int distance = 0; distance < RADIUS; distance++) {
    List further = 0;
    for (List path = frontier; path; path = path->next)
      for (int e = 0; e < DEGREE; e++) {
        Vertex end = path->vertex->edges[e];
        further = push(further, end, path->cost + end->weight);
      }
    frontier = further;
  }
  List best = frontier;
  for (List path = frontier; path; path = path->next)
    if (path->cost < best->cost)
      best = path;
  return best;
}

static unsigned long rewire(unsigned long long seed) {
  Vertex STILL_GC *table = still_alloc(VERTICES, 0);
  for (int v = 0; v < VERTICES; v++) {
    table[v] = still_alloc(DEGREE + 1, sizeof(unsigned long));
    table[v]->weight = next_random(&seed) % 1000;
  }
  for (int v = 0; v < VERTICES; v++)
    for (int e = 0; e < DEGREE; e++)
      table[v]->edges[e] = table[(v + next_random(&seed) % NEARBY) % VERTICES];

  unsigned long checksum = 0;
  for (long step = 0; step < steps / GRAPHS; step++) {
    int v = step % VERTICES;
    Vertex vertex = table[v];
    List best = cheapest_path(vertex);
    checksum = checksum * 31 + best->cost;
    vertex->history = push(0, best->vertex, best->cost);
    vertex->weight = (vertex->weight + best->cost) % 1000;
    vertex->edges[next_random(&seed) % DEGREE] =
        table[(v + next_random(&seed) % NEARBY) % VERTICES];
    if (next_random(&seed) % 8 == 0) {
      /* The old vertex dies once the edges into it have been replaced. */
      Vertex copy = still_alloc(DEGREE + 1, sizeof(unsigned long));
      *copy = *vertex;
      copy->history = 0;
      table[v] = copy;
    }
  }
  return checksum;
}

static void *work(void *id) {
  for (long graph = (long)id; graph < GRAPHS; graph += thread_count)
    checksums[graph] = rewire(graph + 1);
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  steps = atol(argv[1]);
  thread_count = atol(argv[2]);
  run_threads(thread_count, work);
  for (int graph = 0; graph < GRAPHS; graph++)
    printf("graph %d: %lu\n", graph, checksums[graph]);
}
