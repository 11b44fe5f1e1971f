#ifdef _WIN32

// Windows checks frames against the stack's bounds in the thread block: its
// base, its committed limit and its reservation.
  begin_function still_swap_stacks
  end_prologue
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
  end_function still_swap_stacks

// Its return address is zero, where unwinding ends.
  begin_function still_start_stack
  push $0
  sub $40, %rsp
  .seh_stackalloc 40
  end_prologue
  mov %rax, %rcx
  call *%rbx
  ud2
  end_function still_start_stack

#else

  begin_function SYMBOL(still_swap_stacks)
  .irp register, rbp, r15, r14, r13, r12, rbx
  push %\register
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %\register, 0
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, rbx, r12, r13, r14, r15, rbp
  pop %\register
  .cfi_adjust_cfa_offset -8
  .cfi_restore %\register
  .endr
  mov %rdx, %rax
  ret
  end_function SYMBOL(still_swap_stacks)

  begin_function SYMBOL(still_start_stack)
  .cfi_undefined rip
  mov %rax, %rdi
  call *%rbx
  ud2
  end_function SYMBOL(still_start_stack)

#endif
