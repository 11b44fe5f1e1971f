// A native library that keeps a pointer, in each kind of storage that it has.
#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif

static void *in_static_data;
static _Thread_local void *in_thread_local;

#ifdef _WIN32
static DWORD key;
static void set_specific(void *kept) { TlsSetValue(key = TlsAlloc(), kept); }
static void *get_specific(void) { return TlsGetValue(key); }
#else
static pthread_key_t key;
static void set_specific(void *kept) {
  pthread_key_create(&key, 0);
  pthread_setspecific(key, kept);
}
static void *get_specific(void) { return pthread_getspecific(key); }
#endif

void remember(int where, void *kept) {
  if (where == 0)
    in_static_data = kept;
  else if (where == 1)
    in_thread_local = kept;
  else
    set_specific(kept);
}

long recall(int where) {
  return *(long *)(where == 0   ? in_static_data
                   : where == 1 ? in_thread_local
                                : get_specific());
}
