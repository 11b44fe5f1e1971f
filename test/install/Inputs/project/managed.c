#include <stillpoint/gc.h>

typedef struct Cell STILL_GC *Cell;
struct Cell {
  Cell next;
  long value;
};

void *sum_a_list(void *unused) {
  Cell list = 0;
  for (long i = 1; i <= LENGTH; i++) {
    Cell cell = still_alloc(1, sizeof(long));
    cell->next = list;
    cell->value = i;
    list = cell;
  }
  still_collect();
  long sum = 0;
  for (; list; list = list->next)
    sum += list->value;
  return (void *)sum;
}
