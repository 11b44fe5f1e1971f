/* The stack walker alone, for a collector of your own: compile with
 * --tables-only and link libstillpoint_walker.a. See docs/other-collectors.md.
 */
#ifndef STILLPOINT_WALKER_H
#define STILLPOINT_WALKER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The managed frames that were live at a call of still_call_with_frames. */
typedef struct StillFrames StillFrames;

/* Returns handler(argument, frames). Managed code calls this directly: it is
 * what puts the roots that are in registers where a walk can update them.
 * Declare it there with the reference type for its result, if it returns one.
 * `frames` is good, on any thread, until the handler returns. */
void *still_call_with_frames(uint64_t argument,
                             void *(*handler)(uint64_t, StillFrames *));

typedef struct StillRootVisitor {
  /* Gets each slot that holds a reference, and updates it before returning.
   * Pointers derived from it then follow by themselves. May be null. */
  void (*root)(void **slot, void *context);
  /* Gets stack memory, such as a union, whose words may or may not be
   * references. What they point into must not move, so find these first, in a
   * walk with no `root`. If this is null, such memory is a fatal error in a
   * walk that has a `root`. */
  void (*ambiguous)(void *const *words, uint64_t count, void *context);
  void *context;
} StillRootVisitor;

/* Visits the roots of `frames`, youngest first, as far as the first frame that
 * no table describes. Returns the number of frames. */
uint64_t still_walk_frames(StillFrames *frames,
                           const StillRootVisitor *visitor);

/* Visit the references in every module's globals, and in the calling thread's
 * thread-locals. A slot may come twice. */
void still_walk_globals(const StillRootVisitor *visitor);
void still_walk_thread_locals(const StillRootVisitor *visitor);

#ifdef __cplusplus
}
#endif

#endif
