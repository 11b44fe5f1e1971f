// The macros of all our assembly, alike for ELF, Mach-O and COFF.
#include "arch/Select.h"

// It defines the macros for a stub that hands a CallState to C++, landing_pad,
// and the constants of the property note.
#include STILL_ARCH_FILE(Frame.inc)

#if defined(__APPLE__)
#define SYMBOL(name) _##name
#else
#define SYMBOL(name) name
#endif

// With `jumped_to`, an indirect jump may enter it, as well as a call.
.macro begin_function name, exported=0, jumped_to=0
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
#ifdef __ELF__
  landing_pad \jumped_to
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

// Names a function that a higher layer defines; see base/Upcall.h.
.macro upcall name
#ifdef STILLPOINT_CHECKING_LAYERS
  .text
  .weak \name
\name:
#endif
.endm

// Says which of the processor's defences the file works under. The linker turns
// one on only if every object of the program names it. All our code works under
// BranchProtection. ShadowStack needs each return to go where its call was from.
.macro works_under features
#ifdef __ELF__
  .section .note.GNU-stack, "", %progbits
  .section .note.gnu.property, "a", %note
  .p2align 3
  .long 4, 16, 5 // The sizes of name and property, and NT_GNU_PROPERTY_TYPE_0.
  .asciz "GNU"
  .long FeatureProperty, 4, \features, 0
#endif
.endm
