/* Chooses the collector. The benchmark builds the VM on the other two. */
#ifndef TERN_HEAP_H
#define TERN_HEAP_H

#if defined(NO_COLLECTOR)
#include <stdlib.h>
#define GC
#define NEW(T) ((T *)calloc(1, sizeof(T)))
#define NEW_ARRAY(T, count) ((T *)calloc(count, sizeof(T)))
#define NEW_BYTES(count) malloc(count)

#elif defined(BOEHM)
#include <gc.h>
#define GC
#define NEW(T) ((T *)GC_MALLOC(sizeof(T)))
#define NEW_ARRAY(T, count) ((T *)GC_MALLOC((count) * sizeof(T)))
#define NEW_BYTES(count) GC_MALLOC_ATOMIC(count)

#else
#include <stillpoint/gc.h>
#define GC STILL_GC
#define NEW(T) STILL_NEW(T)
#define NEW_ARRAY(T, count) STILL_NEW_ARRAY(T, count)
#define NEW_BYTES(count) ((void GC *)STILL_NEW_ARRAY(char, count))
#endif

#endif
