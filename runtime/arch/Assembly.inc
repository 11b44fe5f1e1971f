// Declares functions alike for ELF, Mach-O and COFF.

#if defined(__APPLE__)
#define SYMBOL(name) _##name
#else
#define SYMBOL(name) name
#endif

.macro begin_function name, exported=0
  .text
  .p2align 4
  .globl \name
#if defined(__ELF__)
  .type \name, %function
  .if !\exported
  .hidden \name
  .endif
#elif defined(__APPLE__)
  .if !\exported
  .private_extern \name
  .endif
#endif
\name:
#ifdef _WIN32
  .seh_proc \name
#else
  .cfi_startproc
#endif
.endm

.macro end_function name
#ifdef _WIN32
  .seh_endproc
#else
  .cfi_endproc
#endif
#ifdef __ELF__
  .size \name, . - \name
#endif
.endm

#ifdef __ELF__
  .section .note.GNU-stack, "", %progbits
#endif

// Each of these defines the macros for a stub that hands a CallState to C++.
#ifdef __aarch64__
#include "arch/aarch64/Frame.inc"
#else
#include "arch/x86_64/Frame.inc"
#endif
