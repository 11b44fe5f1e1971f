/* Allocates one object and, if its argument is 1, collects. It also defines what
 * the generated modules call. */
#include <stillpoint/gc.h>

static StillRef volatile kept;

StillRef make(StillRef from, long n) { return n ? from : 0; }
long use(StillRef a, StillRef b) { return a == b; }

int main(int argc, char **argv) {
  kept = still_alloc(1, 0);
  if (argc > 1 && *argv[1] == '1')
    still_collect();
}
