// Native code that permutes references with no barrier.
#include <stdint.h>

// Moves each word down by one place. While `pause` runs, the first is only in a
// disguised copy, which no scan of this frame could recognise.
void rotate(void *words, long count, void (*pause)(void)) {
  uintptr_t *word = words;
  volatile uintptr_t first = ~word[0];
  for (long i = 1; i < count; i++)
    word[i - 1] = word[i];
  word[count - 1] = 0;
  pause();
  word[count - 1] = ~first;
}
