/* The runtime's core API. Including it does not make a file managed: there,
 * references are plain pointers. Managed C includes <stillpoint/gc.h> first. */
#ifndef STILLPOINT_RUNTIME_H
#define STILLPOINT_RUNTIME_H

#include <stillpoint/contract.h>

#ifndef STILL_GC
#define STILL_GC
#define STILL_LEAF
#define STILL_COOPERATIVE
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef void STILL_GC *StillRef;

/* A new object of `refs` references and then `bytes` of raw data, all zero. */
StillRef still_alloc(uint64_t refs, uint64_t bytes);

/* The same, with the low 12 bits of `tag` kept in the header. */
StillRef still_alloc_tagged(uint64_t tag, uint64_t refs, uint64_t bytes);

/* A new, zeroed object of `layout`, with `count` elements if it has a tail. */
StillRef still_alloc_object(const StillLayout *layout, uint64_t tag,
                            uint64_t count);

/* The tag of the object that starts at `object`. */
STILL_LEAF uint64_t still_tag(StillRef object);

/* The `refs` that still_alloc or still_alloc_tagged was given for it. Zero for
 * an object that was made from a layout. */
STILL_LEAF uint64_t still_ref_count(StillRef object);

/* As still_alloc_object, but the object never moves. */
StillRef still_alloc_fixed(const StillLayout *layout, uint64_t tag,
                           uint64_t count);

/* A new object of `bytes` with no layout, all zero and aligned to 16. It never
 * moves, and any of its words may keep another object alive and in place.
 * Native code may write it with no barrier, so every collection reads all of
 * it. */
StillRef still_alloc_untyped(uint64_t bytes);

/* A new object like the one that starts at `object`, with as much of its
 * contents as fits and the rest zero. `count` is the new number of elements of
 * a tail. For still_alloc's objects it is the new `refs` if there is no raw
 * data, and otherwise the new `bytes`. A fixed object's copy is fixed. */
StillRef still_resize(StillRef object, uint64_t count);

/* The bytes in the fields of the object that starts at `object`. */
STILL_LEAF uint64_t still_size(StillRef object);

/* Stands in for the address of the object that starts at `object`: it never
 * changes, and is the same for two objects only by chance. */
STILL_LEAF uint64_t still_identity_hash(StillRef object);

/* Keeps the object that `reference` points into alive up to this call, so that
 * its finalizer cannot run while what it owns is still in use. */
STILL_LEAF void still_keep_alive(StillRef reference);

/* Keeps the object that `reference` points into alive and in place, and returns
 * `reference` as a plain pointer. Pins nest. */
void *still_pin(StillRef reference);
void still_unpin(void *pinned);

/* Collecting ---------------------------------------------------------------*/

/* Collects the whole heap. */
void still_collect(void);

/* Collects the young objects. */
void still_collect_minor(void);

/* No collection runs between these calls, which nest. */
void still_pause_collection(void);
void still_resume_collection(void);

/* Reports memory outside the heap that objects have taken (positive) or given
 * back (negative), so that it hastens the collections that would free it. */
void still_account_native(int64_t bytes);

/* Called on the allocating thread when `bytes` cannot be had even after a full
 * collection. It may raise, throw, longjmp or exit. If it returns nonzero the
 * allocation is tried again; if zero, the program ends with a report. */
typedef int (*StillOutOfMemoryHandler)(uint64_t bytes);
void still_on_out_of_memory(StillOutOfMemoryHandler handler);

/* Weak references, ephemerons and finalizers -------------------------------*/

/* An immutable object that keeps `value` alive for as long as something else
 * keeps `key` alive. After that both read as null. A key that is not in the
 * heap lives for ever. A weak reference is an ephemeron with a null value. */
StillRef still_ephemeron(StillRef key, StillRef value);
STILL_LEAF StillRef still_ephemeron_key(StillRef ephemeron);
STILL_LEAF StillRef still_ephemeron_value(StillRef ephemeron);

/* Calls `finalizer` once, some time after `object` has become unreachable and
 * before ephemerons forget it. It may keep the object. `data` is kept alive
 * until then, so it must not lead to `object`. */
typedef void (*StillFinalizer)(StillRef object, StillRef data);
void still_add_finalizer(StillRef object, StillFinalizer finalizer,
                         StillRef data);

/* Runs the finalizers that are due, and waits for those that have begun. */
void still_run_finalizers(void);

/* Finalizers also run on a thread of their own, unless this is called first. */
void still_finalize_on_demand(void);

/* Statistics ---------------------------------------------------------------*/

typedef struct StillStats {
  uint64_t minor_collections;
  uint64_t major_collections; /* Those that have finished marking. */
  uint64_t major_slices;
  uint64_t allocated_bytes; /* Up to the last pause. */
  uint64_t promoted_bytes;
  uint64_t evacuated_bytes;
  uint64_t live_bytes; /* As the last major collection found. */
  uint64_t heap_bytes; /* Taken from the system and not given back. */
  uint64_t peak_heap_bytes;
  uint64_t native_bytes;
  uint64_t pauses;
  uint64_t pause_total_ns;
  uint64_t pause_median_ns;
  uint64_t pause_p99_ns;
  uint64_t pause_p999_ns;
  uint64_t pause_max_ns;
  uint64_t background_ns; /* Collecting while the program ran. */
  uint64_t exposed_bytes; /* Promoted in place, since they were exposed. */
} StillStats;

void still_get_stats(StillStats *stats);

#ifdef __cplusplus
}
#endif

#endif
