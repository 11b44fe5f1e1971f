/* Stacks beyond threads. See docs/threads.md. */
#ifndef STILLPOINT_FIBERS_H
#define STILLPOINT_FIBERS_H

#include <stillpoint/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lightweight threads ----------------------------------------------------- */

typedef struct StillFiber StillFiber;
typedef StillRef (*StillFiberBody)(StillRef environment, StillRef value);

/* A suspended fiber that will run body(environment, value) on a stack of its
 * own. Zero `stack_bytes` means the fiber_stack option. */
StillFiber *still_fiber_create(StillFiberBody body, StillRef environment,
                               uint64_t stack_bytes);

/* Runs a suspended fiber on the calling thread, which may be any thread, and
 * hands it `value`. Returns what it next suspends with or returns. An exception
 * that leaves its body finishes it and is raised again here. */
StillRef still_fiber_resume(StillFiber *fiber, StillRef value);

/* Makes the resumer of the calling fiber return `value`. Returns the value of
 * the next resume. */
StillRef still_fiber_suspend(StillRef value);

/* The calling fiber, or null. */
STILL_LEAF StillFiber *still_fiber_current(void);

STILL_LEAF int still_fiber_finished(const StillFiber *fiber);

/* Frees a finished or suspended fiber. Its frames are dropped, not unwound. */
void still_fiber_destroy(StillFiber *fiber);

/* A language's own stacks ------------------------------------------------- */

typedef struct StillStack StillStack;

/* Makes the collector scan the stack in [low, low + bytes). The lowest 32 KiB
 * are kept for the runtime; reaching them is reported as overflow. */
StillStack *still_stack_register(void *low, uint64_t bytes);

/* Forgets a stack that no thread is on, and any frames left there. */
void still_stack_unregister(StillStack *stack);

/* The stack that the caller is on, be it the thread's own. */
StillStack *still_stack_current(void);

/* Calls swap(from, to), a native function such as swapcontext that moves this
 * thread to `next`. Returns, on any thread, after a switch back. A new stack
 * starts in a managed function that ends by switching away. */
void still_stack_switch(StillStack *next, void (*swap)(void *from, void *to),
                        void *from, void *to);

#ifdef __cplusplus
}
#endif

#endif
