/* Runs one of edge_programs.py's programs, and prints a sum of what it saw.
 * Also the native code that they call. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

extern const struct Program {
  long seed;
  void (*run)(void);
} programs[];

int garbage_count;
static uint64_t sum;
static void *kept[64];
static int kept_count;

void see(uint64_t value) {
  sum = ((sum << 7 | sum >> 57) + value + 1) * 0x9e3779b97f4a7c15;
  if (getenv("TRACE"))
    printf("%" PRIu64 "\n", value);
}

void see_text(const char *text) {
  while (*text)
    see(*text++);
}

void native_keep(void *pointer) { kept[kept_count++] = pointer; }
void *native_take(void) { return kept[--kept_count]; }
uint64_t native_hash(const void *pointer) { return (uintptr_t)pointer >> 3; }

void native_copy(void *to, const void *from, size_t bytes) {
  memmove(to, from, bytes);
}

/* During each callback, one of the words is only in this frame. */
void native_reverse(void *words, size_t count, void (*between)(void)) {
  for (void **low = words, **high = low + count - 1; low < high;
       ++low, --high) {
    void *first = *low;
    *low = *high;
    between();
    *high = first;
  }
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: [TRACE=1] %s SEED GARBAGE_COUNT\n", argv[0]);
    return 2;
  }
  /* A program that has lost an object may loop for ever. */
  setrlimit(RLIMIT_CPU, &(struct rlimit){3, 3});
  garbage_count = atoi(argv[2]);
  for (const struct Program *program = programs; program->run; ++program)
    if (program->seed == atol(argv[1])) {
      program->run();
      printf("%016" PRIx64 "\n", sum);
      return 0;
    }
  fprintf(stderr, "no program has the seed %s\n", argv[1]);
  return 2;
}
