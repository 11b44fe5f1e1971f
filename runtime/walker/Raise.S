// The stubs of Raise.h.
#include "arch/Assembly.inc"

#ifdef __aarch64__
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
#else
// Reads everything before it moves the stack pointer, after which a signal may
// overwrite the state.
.macro jump_to_state state
  load 16, \state, CALLEE_SAVED
  mov (\state), %r11
  mov 8(\state), %rsp
  jmp *%r11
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
#endif
