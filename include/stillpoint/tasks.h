/* Parallel tasks: dataflow graphs, fork-join and loops. See docs/tasks.md. */
#ifndef STILLPOINT_TASKS_H
#define STILLPOINT_TASKS_H

#include <stillpoint/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs -------------------------------------------------------------------- */

typedef void (*StillAction)(StillRef environment);

/* Runs first(environment) as a step, and returns when no step can run. Raises
 * again an exception that left a step; any other failure ends the program. */
void still_run(StillAction first, StillRef environment);

enum StillFailureCause {
  STILL_FAILURE_EXCEPTION = 1,
  STILL_FAILURE_SECOND_PUT = 2,
  STILL_FAILURE_STILL_WAITING = 3
};

typedef struct StillFailure {
  StillRef exception; /* Null for the other causes. */
  char message[256];
} StillFailure;

/* As still_run, but returns zero or the cause of the first failure. */
int still_try_run(StillAction first, StillRef environment,
                  StillFailure *failure);

/* Chooses for later runs. A null name or zero workers means what STILL_OPTIONS
 * says. Returns zero, and changes nothing, if there is no such scheduler. */
int still_set_scheduler(const char *name, uint32_t workers);

/* Whether the caller is part of a run. */
STILL_LEAF int still_in_step(void);

/* Item collections ----------------------------------------------------------
 *
 * A key is an integer, `index`, and an object, `key`. Programs that need only
 * one of them pass zero or null for the other. */

typedef struct StillItems STILL_GC *StillItemsRef;
typedef int (*StillKeysEqual)(StillRef a, StillRef b);

/* `name`, for messages, is null or outlives the collection. With a null `equal`
 * keys compare structurally. Otherwise the runtime never looks into a key, and
 * `index` should be its hash. */
StillItemsRef still_items(const char *name, StillKeysEqual equal);

/* Lets messages show keys: `describe` writes a string of less than `size`. */
typedef void (*StillKeyDescriber)(StillRef key, char *text, uint64_t size);
void still_describe_keys(StillItemsRef items, StillKeyDescriber describe);

/* A second put of one key fails the run, and does not return. */
void still_put(StillItemsRef items, uint64_t index, StillRef key,
               StillRef value);

/* Returns zero, and keeps the first value, if the key has been put. */
int still_try_put(StillItemsRef items, uint64_t index, StillRef key,
                  StillRef value);

/* In a step, waits until the key has been put. Elsewhere it must have been. */
StillRef still_get(StillItemsRef items, uint64_t index, StillRef key);

/* Returns `missing` if the key has not been put. */
StillRef still_try_get(StillItemsRef items, uint64_t index, StillRef key,
                       StillRef missing);

/* Visits the items put before the call, in no particular order. */
typedef void (*StillItemVisitor)(StillRef environment, uint64_t index,
                                 StillRef key, StillRef value);
void still_each_item(StillItemsRef items, StillItemVisitor visit,
                     StillRef environment);

/* Tag collections --------------------------------------------------------- */

typedef struct StillTags STILL_GC *StillTagsRef;
typedef void (*StillStep)(StillRef environment, StillRef tag);

StillTagsRef still_tags(void);

/* A collection that ignores a tag structurally equal to an earlier one. */
StillTagsRef still_unique_tags(void);

/* Each later tag starts step(environment, tag). */
void still_prescribe(StillTagsRef tags, StillStep step, StillRef environment);

/* Starts the steps prescribed to `tags`. The caller is part of a run. */
void still_putt(StillTagsRef tags, StillRef tag);

/* Fork-join and loops ----------------------------------------------------- */

/* Offers action(environment) to other workers. Outside a run there are none.
 * The environment may also be the address of a variable that outlives the join.
 */
STILL_LEAF void still_fork(StillAction action, StillRef environment);

/* Takes back the caller's newest fork, unless it has to be awaited. */
STILL_LEAF int still_reclaim_fork(void);

/* Waits for the fork that could not be taken back. */
void still_await_fork(void);

/* Completes the caller's newest fork, which had these arguments. */
static inline void still_join(StillAction action, StillRef environment) {
  if (still_reclaim_fork())
    action(environment);
  else
    still_await_fork();
}

/* Covers [begin, end) with calls of `body` on parts of it, none longer than
 * `grain`; zero chooses a grain. Raises again an exception that left `body`.
 * Outside a run, it makes one. */
typedef void (*StillLoopBody)(StillRef environment, int64_t begin, int64_t end);
void still_parallel_for(int64_t begin, int64_t end, uint64_t grain,
                        StillLoopBody body, StillRef environment);

#ifdef __cplusplus
}
#endif

#endif
