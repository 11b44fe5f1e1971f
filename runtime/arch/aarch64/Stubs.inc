// The register-saving stubs. x16 and x17 are free across any call, since the
// linker's veneers use them.

// `single` is str or ldr.
.macro move_caller_saved single, at
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  \single x\n, [sp, #\at + 8 * \n]
  .endr
#ifndef __APPLE__
  \single x18, [sp, #\at + 8 * 18]
#endif
.endm

.macro move_vectors single
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  \single q\n, [sp, #Vectors + 16 * (\n - 8)]
  .endr
.endm

.macro safepoint_stub name, handler
  begin_function \name, 1
  open_frame (Vectors + 16 * 24)
  store_callee_saved
  move_caller_saved str, OtherRegisters
  move_vectors str
  pass_call_state
  bl \handler
  move_vectors ldr
  move_caller_saved ldr, OtherRegisters
  move_callee_saved ldp, ldr, sp, Registers
  close_frame
  ret
  end_function \name
.endm

  safepoint_stub SYMBOL(still_refill_stub), SYMBOL(still_on_refill)
  safepoint_stub SYMBOL(still_poll_stub), SYMBOL(still_on_poll)

.macro leaf_stub name, handler
  begin_function \name, 1
  open_frame (16 + 8 * 20)
  move_caller_saved str, 16
  bl \handler
  move_caller_saved ldr, 16
  close_frame
  ret
  end_function \name
.endm

  leaf_stub SYMBOL(still_log_stub), SYMBOL(still_on_log)
  leaf_stub SYMBOL(still_log_word_stub), SYMBOL(still_on_log_word)
  leaf_stub SYMBOL(still_card_stub), SYMBOL(still_on_card)
  leaf_stub SYMBOL(still_expose_stub), SYMBOL(still_on_expose)

  begin_function SYMBOL(still_call_on_stack)
  open_frame 16
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  .cfi_def_cfa_register sp
  ldr x29, [sp]
  close_frame
  ret
  end_function SYMBOL(still_call_on_stack)

#ifdef __ELF__
// A return address has no landing pad, hence `ret` and not `br`.
  begin_trampolines 30
  .set Target, 0
  .rept STILL_TRAMPOLINE_COUNT
  .long still_trampoline_targets + Target - .
  adrp x16, still_trampoline_targets + Target
  ldr x16, [x16, #:lo12:still_trampoline_targets + Target]
  ret x16
  .set Target, Target + 8
  .endr
  end_function still_watermark

  begin_function still_resume_unwinding, 0, 1
  .cfi_undefined x30
  mov x30, x1
  b _Unwind_Resume
  end_function still_resume_unwinding
#endif
