// The register-saving stubs, for the System V and Windows conventions.

.macro safepoint_stub name, handler
  begin_function \name, 1
  open_frame (Vectors + 16 * 16 + 8)
  store Registers, 1, CALLEE_SAVED
  end_prologue
  store OtherRegisters, 0, CALLER_SAVED
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups %xmm\n, Vectors + 16 * \n(%rsp)
  .endr
  pass_call_state
  call \handler
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups Vectors + 16 * \n(%rsp), %xmm\n
  .endr
  load Registers, %rsp, CALLEE_SAVED, CALLER_SAVED
  close_frame
  ret
  end_function \name
.endm

  safepoint_stub SYMBOL(still_refill_stub), SYMBOL(still_on_refill)
  safepoint_stub SYMBOL(still_poll_stub), SYMBOL(still_on_poll)

.macro leaf_stub name, handler
  begin_function \name, 1
  open_frame (Shadow + 8 * 9)
  end_prologue
  store Shadow, 0, CALLER_SAVED
  call \handler
  load Shadow, %rsp, CALLER_SAVED
  close_frame
  ret
  end_function \name
.endm

  leaf_stub SYMBOL(still_log_stub), SYMBOL(still_on_log)
  leaf_stub SYMBOL(still_log_word_stub), SYMBOL(still_on_log_word)
  leaf_stub SYMBOL(still_card_stub), SYMBOL(still_on_card)
  leaf_stub SYMBOL(still_expose_stub), SYMBOL(still_on_expose)

  begin_function SYMBOL(still_call_on_stack)
  push %rbp
#ifdef _WIN32
  .seh_pushreg %rbp
  mov %rsp, %rbp
  .seh_setframe %rbp, 0
  .seh_endprologue
#else
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
#endif
  lea -Shadow(THIRD), %rsp
  call *SECOND
  nop
  lea (%rbp), %rsp
  pop %rbp
#ifndef _WIN32
  .cfi_def_cfa %rsp, 8
#endif
  ret
  end_function SYMBOL(still_call_on_stack)

#ifdef __ELF__
// A return address has no landing pad, hence `notrack`.
  begin_trampolines 16
  .cfi_def_cfa_offset 0
  .set Target, 0
  .rept STILL_TRAMPOLINE_COUNT
  .long still_trampoline_targets + Target - .
  notrack jmp *still_trampoline_targets + Target(%rip)
  .fill STILL_TRAMPOLINE_BYTES - 11, 1, 0xcc
  .set Target, Target + 8
  .endr
  end_function still_watermark

  begin_function still_resume_unwinding, 0, 1
  .cfi_undefined %rip
  mov %rax, %rdi
  push %rdx
  jmp _Unwind_Resume@PLT
  end_function still_resume_unwinding
#endif
