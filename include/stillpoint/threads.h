/* Threads, stacks and exceptions. See docs/threads.md. */
#ifndef STILLPOINT_THREADS_H
#define STILLPOINT_THREADS_H

#include <stillpoint/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Threads -------------------------------------------------------------------
 *
 * Any thread may run managed code. These are for languages that want one way
 * to start and block threads on every platform. */

/* Runs body(argument) on a new, detached thread, with a stack of `stack_bytes`
 * or, for zero, the system's usual one. Returns 0 if there is no thread to be
 * had. `argument` is not a reference: pass one in a handle. */
int still_spawn(void (*body)(void *), void *argument, uint64_t stack_bytes);

/* How many threads can run at once, given the affinity mask and CPU quota. */
STILL_LEAF uint32_t still_usable_cores(void);

/* Sleeps if the aligned uint32_t at `word` is `expected`, and may return for no
 * reason. It delays no collection. A word in the heap stays still meanwhile. */
void still_wait(void *word, uint32_t expected);

/* Wakes at least one of the threads that wait on `word`, or all of them. */
void still_wake(void *word, uint32_t all);

/* Exceptions -------------------------------------------------------------- */

/* Continues at the nearest handler: a landing pad of still_personality, or a
 * still_try. Native frames on the way are dropped, as by longjmp. With no
 * handler the program ends with a backtrace. */
__attribute__((noreturn)) void still_raise(StillRef exception);

/* Calls `handler` for the first raise that nothing catches, with its frames
 * still in place. It may exit; if it returns, the report follows. */
void still_on_uncaught(void (*handler)(StillRef exception));

/* Calls body(argument) and returns 0. If that raises, calls
 * handler(exception, argument), unless it is null, and returns 1. */
int still_try(void (*body)(void *), void (*handler)(StillRef, void *),
              void *argument);

/* Stacks ------------------------------------------------------------------ */

/* Calls body(argument) on this thread, on a new stack of `bytes`. Only the
 * pages that it touches take memory. Raises and C++ exceptions pass through. */
void still_run_on_stack(uint64_t bytes, void (*body)(void *), void *argument);

/* Calls `handler` in place of the stack-overflow report, on a spare stack of
 * 256 KiB. It may raise or exit; if it returns, the report follows. */
void still_on_stack_overflow(void (*handler)(void));

/* Writes up to `capacity` return addresses of the caller's managed frames,
 * youngest first, and returns how many. */
uint64_t still_backtrace(void **addresses, uint64_t capacity);

/* Prints those to standard error, with function, file and line if known. */
void still_print_backtrace(void);

/* Cooperative native code ------------------------------------------------- */

/* Calls the native function body(argument) as a cooperative call: collections
 * wait until it calls the runtime, and move nothing that its frames point to.
 * Any thread may call this. */
void still_run_cooperative(void (*body)(void *), void *argument);

/* From cooperative code: calls body(argument), which leaves the heap alone and
 * may block, without delaying collections. */
void still_run_blocking(void (*body)(void *), void *argument);

/* From cooperative code that runs long: lets a waiting collection happen. */
void still_safepoint(void);

#ifdef __cplusplus
}
#endif

#endif
