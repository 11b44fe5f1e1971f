/* Threads, stacks and exceptions. See docs/threads.md. */
#ifndef STILLPOINT_THREADS_H
#define STILLPOINT_THREADS_H

#include <stillpoint/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Exceptions -------------------------------------------------------------- */

/* Continues at the nearest handler: a landing pad of still_personality, or a
 * still_try. Native frames on the way are dropped, as by longjmp. With no
 * handler the program ends with a backtrace. */
__attribute__((noreturn)) void still_raise(StillRef exception);

/* Calls body(argument) and returns 0. If that raises, calls
 * handler(exception, argument), unless it is null, and returns 1. */
int still_try(void (*body)(void *), void (*handler)(StillRef, void *),
              void *argument);

/* Stacks ------------------------------------------------------------------ */

/* Calls body(argument) on this thread, on a new stack of `bytes`. Only the
 * pages that it touches take memory. Raises and C++ exceptions pass through. */
void still_run_on_stack(uint64_t bytes, void (*body)(void *), void *argument);

/* Calls `handler` in place of the stack-overflow report, with some 16 KiB of
 * stack to use. It may raise or exit; if it returns, the report follows. */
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
