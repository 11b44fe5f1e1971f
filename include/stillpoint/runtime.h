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

/* The `refs` that still_alloc or still_alloc_tagged was given for it. */
STILL_LEAF uint64_t still_ref_count(StillRef object);

/* Collects the whole heap. */
void still_collect(void);

#ifdef __cplusplus
}
#endif

#endif
