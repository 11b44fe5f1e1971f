/* One of the two files of a program that is built in many ways. */
#include <stillpoint/gc.h>

#include "list.h"

List remembered;

List cons(int64_t head, List tail) {
  List cell = still_alloc(1, 8);
  cell->tail = tail;
  cell->head = head;
  return cell;
}

Halves deal(List list) {
  if (!list)
    return (Halves){0};
  Halves rest = deal(list->tail);
  return (Halves){cons(list->head, rest.second), rest.first};
}

/* Twins in machine code, but only one has a root. */
List keep_reference(List list) {
  still_collect();
  return list;
}

int64_t keep_number(int64_t number) {
  still_collect();
  return number;
}

List never_called(List list) { return cons(1, cons(2, list))->tail ? list : 0; }
