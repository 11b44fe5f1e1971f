/* For a language's runtime library, built by any compiler without the plugin.
 *
 * Such code may hold references in its variables while it runs as a cooperative
 * call (STILL_COOPERATIVE). Anywhere else it keeps them in handles or roots. It
 * writes references into the heap only through the functions here. */
#ifndef STILLPOINT_NATIVE_H
#define STILLPOINT_NATIVE_H

#include <stillpoint/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stores -------------------------------------------------------------------*/

/* `*slot = value`, with the barrier. The slot may be anywhere. */
STILL_LEAF void still_store(StillRef STILL_GC *slot, StillRef value);

/* The same, atomically, if `*slot` is `expected`. Returns what it was. */
STILL_LEAF StillRef still_compare_exchange(StillRef STILL_GC *slot,
                                           StillRef expected, StillRef value);

/* memmove with the barrier, for any mix of references, raw data and unions. */
STILL_LEAF void still_copy(void STILL_GC *to, const void STILL_GC *from,
                           uint64_t bytes);

/* A stable qsort_r for elements that may hold references. `compare` may
 * collect, or leave by any route. */
typedef int (*StillComparison)(const void *a, const void *b, void *context);
void still_sort(void *base, uint64_t count, uint64_t size,
                StillComparison compare, void *context);

/* Handles: roots that follow their object when it moves --------------------*/

typedef struct StillHandle StillHandle;

/* A persistent handle lasts until it is freed, and any thread may use it. */
StillHandle *still_handle_new(StillRef reference);
void still_handle_free(StillHandle *handle);

/* A persistent handle whose object stays in place. Unlike still_pin, it shares
 * no lock with other threads. */
StillHandle *still_handle_pin(StillRef reference);

STILL_LEAF StillRef still_handle_get(const StillHandle *handle);
STILL_LEAF void still_handle_set(StillHandle *handle, StillRef reference);

/* Owns handles that are freed together. Starts as all zero. One thread or fiber
 * at a time may use it. */
typedef struct StillScope {
  StillHandle *newest;
} StillScope;

StillHandle *still_scope_handle(StillScope *scope, StillRef reference);
void still_scope_close(StillScope *scope);

/* Roots in the program's own memory ----------------------------------------*/

/* Makes `count` values of `layout` at `address` roots, written with no barrier.
 * A null layout means references. */
void still_add_roots(void *address, const StillLayout *layout, uint64_t count);

/* The same for words that may or may not be references. They pin. */
void still_add_ambiguous_roots(void *address, uint64_t count);

void still_remove_roots(void *address);

/* A scanner runs in every collection, with the world stopped, and may call only
 * the three functions that take `roots`. The slots that it reports are read and
 * updated after it returns. */
typedef struct StillRoots StillRoots;
typedef void (*StillScanner)(StillRoots *roots, void *context);

void still_add_scanner(StillScanner scanner, void *context);
void still_remove_scanner(StillScanner scanner, void *context);

STILL_LEAF void still_visit(StillRoots *roots, void *slots, uint64_t count);
STILL_LEAF void still_visit_ambiguous(StillRoots *roots, const void *words,
                                      uint64_t count);

/* Nonzero if slots unchanged since the last collection may be left out. */
STILL_LEAF int still_visiting_young(const StillRoots *roots);

#ifdef __cplusplus
}
#endif

#endif
