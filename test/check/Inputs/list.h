#include <stillpoint/gc.h>

typedef struct Cell STILL_GC *List;
struct Cell {
  List next;
  int64_t value;
};

static List cons(int64_t value, List next) {
  List cell = still_alloc(1, sizeof value);
  cell->next = next;
  cell->value = value;
  return cell;
}

List unchecked_cons(int64_t value, List next);
