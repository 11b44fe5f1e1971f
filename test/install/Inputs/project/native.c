#include <stillpoint/runtime.h>

#include <pthread.h>
#include <stdio.h>

void *sum_a_list(void *unused);

int main(void) {
  pthread_t thread;
  void *there;
  pthread_create(&thread, 0, sum_a_list, 0);
  void *here = sum_a_list(0);
  pthread_join(thread, &there);
  StillStats stats;
  still_get_stats(&stats);
  printf("sums %ld and %ld, %s\n", (long)here, (long)there,
         stats.pauses ? "with collections" : "but no collection");
}
