/* The other file. The program exits with zero if its lists survived. */
#include <stillpoint/gc.h>

#include "list.h"

static int64_t digits(List list) {
  return list ? keep_number(list->head) + 10 * digits(list->tail) : 0;
}

int main(void) {
  for (int i = 1; i <= 6; ++i)
    remembered = cons(i, remembered);
  Halves halves = deal(keep_reference(remembered));
  return digits(halves.first) != 246 || digits(halves.second) != 135 ||
         digits(remembered) != 123456;
}
