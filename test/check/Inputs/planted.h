/* MISTAKE(name) opens a function, which runs if the argument is its name. */
#include <stillpoint/gc.h>

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static struct {
  const char *name;
  void (*make)(void);
} mistakes[32];
static int mistake_count;

#define MISTAKE(label)                                                         \
  static void label(void);                                                     \
  __attribute__((constructor)) static void plant_##label(void) {               \
    mistakes[mistake_count].name = #label;                                     \
    mistakes[mistake_count++].make = label;                                    \
  }                                                                            \
  static void label(void)

int main(int argc, char **argv) {
  for (int i = 0; i < mistake_count; i++)
    if (argc == 2 && strcmp(argv[1], mistakes[i].name) == 0)
      mistakes[i].make();
  return 0;
}

/* A number that the compiler cannot see. */
static int64_t unknown(int64_t number) {
  volatile int64_t hidden = number;
  return hidden;
}
