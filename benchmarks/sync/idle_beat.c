/* idle_beat SECONDS: a heartbeat with no heap behind it, beside a thread that
 * only spins. Its gaps are the machine's own. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void spin_for(double seconds) {
  for (double end = now() + seconds; now() < end;) {
  }
}

static void *spin(void *unused) {
  spin_for(1e9);
  return unused;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  pthread_t thread;
  pthread_create(&thread, 0, spin, 0);
  for (double end = now() + atof(argv[1]); now() < end; fputc('.', stderr))
    spin_for(50e-6);
}
