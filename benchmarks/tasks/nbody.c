/* The acceleration of each of `size` bodies, with a step for each body. */
#include "programs.h"

#include <math.h>

typedef struct Vector STILL_GC *Vector;
struct Vector {
  double x, y, z;
};

static Vector vector(double x, double y, double z) {
  Vector made = still_alloc(0, sizeof *made);
  made->x = x;
  made->y = y;
  made->z = z;
  return made;
}

static void accelerate(StillRef environment, StillRef tag) {
  Batch batch = environment;
  Vector STILL_GC *bodies = batch->input;
  Vector self = bodies[unbox(tag)];
  double x = 0, y = 0, z = 0;
  for (int i = 0; i < batch->size; ++i) {
    const double dx = bodies[i]->x - self->x, dy = bodies[i]->y - self->y,
                 dz = bodies[i]->z - self->z;
    const double softened = dx * dx + dy * dy + dz * dz + 0.01;
    const double pull = 1 / (softened * __builtin_elementwise_sqrt(softened));
    x += pull * dx;
    y += pull * dy;
    z += pull * dz;
  }
  still_put(batch->results, unbox(tag), NULL, vector(x, y, z));
}

void nbody(int size) {
  Vector STILL_GC *bodies = still_alloc(size, 0);
  for (int i = 0; i < size; ++i)
    bodies[i] = vector(i % 37, i % 41, i % 43);
  StillItemsRef accelerations = run_batch(accelerate, bodies, size);
  double total = 0;
  for (int i = 0; i < size; ++i) {
    Vector a = still_get(accelerations, i, NULL);
    total += fabs(a->x) + fabs(a->y) + fabs(a->z);
  }
  printf("nbody %.4f\n", total);
}
