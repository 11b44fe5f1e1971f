  .set FeatureProperty, 0xc0000002 // GNU_PROPERTY_X86_FEATURE_1_AND
  .set BranchProtection, 1         // IBT
  .set ShadowStack, 2              // SHSTK

.macro landing_pad jumped_to
  endbr64
.endm

// Registers are listed as the frametable numbers them.
#ifdef _WIN32
#define CALLEE_SAVED rbx, r14, r15, r12, r13, rbp, rdi, rsi
#define CALLER_SAVED rax, rcx, rdx, r8, r9, r10, r11
#define FIRST %rcx
#define SECOND %rdx
#define THIRD %r8
  .set CalleeSavedCount, 8
  .set Shadow, 32
#else
#define CALLEE_SAVED rbx, r14, r15, r12, r13, rbp
#define CALLER_SAVED rdi, rsi, rax, rcx, rdx, r8, r9, r10, r11
#define FIRST %rdi
#define SECOND %rsi
#define THIRD %rdx
  .set CalleeSavedCount, 6
  .set Shadow, 0
#endif

// A stub's frame, from the stack pointer up: the callee's shadow space, a
// CallState, and vector registers.
  .set ReturnAddress, Shadow
  .set StackPointer, Shadow + 8
  .set Registers, Shadow + 16
  .set OtherRegisters, Registers + 8 * CalleeSavedCount
  .set Vectors, Registers + 8 * 16

.macro open_frame bytes
  .set Frame, \bytes
  sub $Frame, %rsp
#ifdef _WIN32
  .seh_stackalloc Frame
#else
  .cfi_adjust_cfa_offset Frame
#endif
.endm

.macro end_prologue
#ifdef _WIN32
  .seh_endprologue
#endif
.endm

.macro close_frame
  add $Frame, %rsp
#ifndef _WIN32
  .cfi_adjust_cfa_offset -Frame
#endif
.endm

// With `unwound`, an unwinder finds them there, moved roots included.
.macro store at, unwound, registers:vararg
  .set Slot, \at
  .irp register, \registers
  mov %\register, Slot(%rsp)
  .if \unwound
#ifdef _WIN32
  .seh_savereg %\register, Slot
#else
  .cfi_rel_offset %\register, Slot
#endif
  .endif
  .set Slot, Slot + 8
  .endr
.endm

.macro load at, base, registers:vararg
  .set Slot, \at
  .irp register, \registers
  mov Slot(\base), %\register
  .set Slot, Slot + 8
  .endr
.endm

// Completes the CallState and makes it the second argument.
.macro pass_call_state
  mov Frame(%rsp), %rax
  mov %rax, ReturnAddress(%rsp)
  lea Frame + 8(%rsp), %rax
  mov %rax, StackPointer(%rsp)
  lea ReturnAddress(%rsp), SECOND
.endm
