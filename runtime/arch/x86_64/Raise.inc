// Reads everything before it moves the stack pointer, after which a signal may
// overwrite the state.
.macro jump_to_state state
  load 16, \state, CALLEE_SAVED
  mov (\state), %r11
  mov 8(\state), %rsp
  notrack jmp *%r11
.endm

  begin_function SYMBOL(still_raise_stub), 1
  open_frame (OtherRegisters + 8)
  end_prologue
  store Registers, 0, CALLEE_SAVED
  pass_call_state
  call SYMBOL(still_on_raise)
  lea ReturnAddress(%rsp), %rax
  jump_to_state %rax
  end_function SYMBOL(still_raise_stub)

  begin_function SYMBOL(still_jump_to_handler)
  end_prologue
  mov FIRST, %rax
  jump_to_state %rax
  end_function SYMBOL(still_jump_to_handler)
