#include <stillpoint/gc.h>

/* Might allocate, so it needs all that a managed function can need. */
long managed_add(long n) {
  static StillRef volatile kept;
  if (n < 0)
    kept = still_alloc(1, 0);
  return n + 1;
}
