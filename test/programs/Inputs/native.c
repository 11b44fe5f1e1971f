/* The native side of the tests: this file is not managed. */
#include <setjmp.h>

#define NAME(name) native_##name
#include "abi.h"

void native_call(Hook *hook) {
  hook();
  __asm__ volatile("");
}

void native_longjmp(jmp_buf target, Hook *hook) {
  hook();
  longjmp(target, 1);
}

/* Fills the stack where frames have been left with what no walk would survive. */
__attribute__((noinline)) static void overwrite_stack(Hook *hook) {
  volatile char bytes[8192];
  for (unsigned i = 0; i < sizeof bytes; ++i)
    bytes[i] = 0x55;
  hook();
  (void)bytes[0];
}

/* As an interpreter's protected call does, with `after` as its next callback. */
void native_protect(void (*body)(jmp_buf), Hook *after) {
  jmp_buf target;
  if (!setjmp(target))
    body(target);
  overwrite_stack(after);
}

/* Returns whether `body` jumped to its argument. */
int native_setjmp(void (*body)(jmp_buf)) {
  jmp_buf target;
  if (setjmp(target))
    return 1;
  body(target);
  return 0;
}
