// void *still_swap_stacks(void **Save, void *Resume, void *Message)
//
// Pushes the callee-saved registers, stores the stack pointer in *Save, and pops
// those at Resume. Message is the result on the other side. A new stack
// "returns" to still_start_stack, which calls the function in the first saved
// register with Message. SavedRegisters, in Context.cpp, mirrors the pushes.

#ifdef __APPLE__
#define NAME(name) _##name
#else
#define NAME(name) name
#endif

.macro function name
  .globl \name
#ifdef __ELF__
  .hidden \name
  .type \name, %function
#endif
  .p2align 4
\name:
.endm

  .text

#if defined(__x86_64__) && defined(_WIN32)

// Windows checks frames against the stack's bounds in the thread block: its
// base, its committed limit and its reservation.
function still_swap_stacks
  .irp register, rbp, rdi, rsi, r15, r14, r13, r12, rbx
  push %\register
  .endr
  .irp field, 0x08, 0x10, 0x1478
  pushq %gs:\field
  .endr
  sub $160, %rsp
  .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups %xmm\n, (\n - 6) * 16(%rsp)
  .endr
  mov %rsp, (%rcx)
  mov %rdx, %rsp
  .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups (\n - 6) * 16(%rsp), %xmm\n
  .endr
  add $160, %rsp
  .irp field, 0x1478, 0x10, 0x08
  popq %gs:\field
  .endr
  .irp register, rbx, r12, r13, r14, r15, rsi, rdi, rbp
  pop %\register
  .endr
  mov %r8, %rax
  ret

// Its return address is zero, where unwinding ends.
function still_start_stack
  .seh_proc still_start_stack
  push $0
  sub $40, %rsp
  .seh_stackalloc 40
  .seh_endprologue
  mov %rax, %rcx
  call *%rbx
  ud2
  .seh_endproc

#elif defined(__x86_64__)

function NAME(still_swap_stacks)
  .irp register, rbp, r15, r14, r13, r12, rbx
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, rbx, r12, r13, r14, r15, rbp
  pop %\register
  .endr
  mov %rdx, %rax
  ret

function NAME(still_start_stack)
  .cfi_startproc
  .cfi_undefined rip
  mov %rax, %rdi
  call *%rbx
  ud2
  .cfi_endproc

#elif defined(__aarch64__)

.macro saved_pairs operation
  \operation d8, d9, [sp, #0]
  \operation d10, d11, [sp, #16]
  \operation d12, d13, [sp, #32]
  \operation d14, d15, [sp, #48]
  \operation x19, x20, [sp, #64]
  \operation x21, x22, [sp, #80]
  \operation x23, x24, [sp, #96]
  \operation x25, x26, [sp, #112]
  \operation x27, x28, [sp, #128]
  \operation x29, x30, [sp, #144]
.endm

function NAME(still_swap_stacks)
  sub sp, sp, #160
  saved_pairs stp
  mov x9, sp
  str x9, [x0]
  mov sp, x1
  saved_pairs ldp
  add sp, sp, #160
  mov x0, x2
  ret

function NAME(still_start_stack)
  .cfi_startproc
  .cfi_undefined x30
  blr x19
  brk #0
  .cfi_endproc

#else
#error "no stack switch for this processor"
#endif

#ifdef __ELF__
  .section .note.GNU-stack, "", %progbits
#endif
