// A library's tables and globals come and go with it, while a thread collects.
// RUN: stillc -shared -DLIBRARY %s -o %t.so
// RUN: stillc --shared-runtime %s -o %t && %stress %t %t.so
// RUN: stillc -shared -DLIBRARY -mllvm -stillpoint-drop-roots %s -o %t.so
// RUN: ! %stress %t %t.so
#include <stillpoint/gc.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

typedef long STILL_GC *Box;

#ifdef LIBRARY
static Box global;
static _Thread_local Box own;

long twice(Box argument) {
  global = still_alloc(0, sizeof(long));
  *global = *argument;
  own = still_alloc(0, sizeof(long));
  still_collect();
  *own = *argument;
  still_collect();
  return *global + *own;
}
#else
static _Atomic int done;

static void *collect(void *unused) {
  while (!done)
    still_collect_minor();
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, collect, NULL);
  for (long round = 1; round <= 20; ++round) {
    void *library = dlopen(argv[1], RTLD_LAZY);
    long (*twice)(Box) = dlsym(library, "twice");
    Box box = still_alloc(0, sizeof(long));
    *box = round;
    if (twice(box) != 2 * round || dlclose(library) != 0 ||
        dlopen(argv[1], RTLD_LAZY | RTLD_NOLOAD))
      abort();
    still_collect();
  }
  done = 1;
  return pthread_join(thread, NULL);
}
#endif
