// Reads everything before it moves the stack pointer, after which a signal may
// overwrite the state at x0.
.macro jump_to_state
  move_callee_saved ldp, ldr, x0, 16
  ldp x16, x17, [x0]
  mov sp, x17
  br x16
.endm

  begin_function SYMBOL(still_raise_stub), 1
  open_frame (OtherRegisters + 8)
  store_callee_saved
  pass_call_state
  bl SYMBOL(still_on_raise)
  add x0, sp, #ReturnAddress
  jump_to_state
  end_function SYMBOL(still_raise_stub)

  begin_function SYMBOL(still_jump_to_handler)
  jump_to_state
  end_function SYMBOL(still_jump_to_handler)
