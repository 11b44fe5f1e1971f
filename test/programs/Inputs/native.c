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

/* Returns whether `body` jumped to its argument. */
int native_setjmp(void (*body)(jmp_buf)) {
  jmp_buf target;
  if (setjmp(target))
    return 1;
  body(target);
  return 0;
}
