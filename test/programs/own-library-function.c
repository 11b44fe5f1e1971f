// A program may replace a function of the C library. Its callers, the runtime
// among them, expect no safepoint, so its loop has no poll.
// RUN: %stress-test

#include <stddef.h>
#include <stillpoint/gc.h>

size_t strlen(const char *text) {
  const volatile char *end = text;
  while (*end)
    ++end;
  return end - text;
}

int main(void) {
  const char *volatile text = "seven..";
  size_t STILL_GC *volatile length = still_alloc(0, sizeof(size_t));
  *length = strlen(text);
  still_collect();
  return *length != 7;
}
