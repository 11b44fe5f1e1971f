// still_call_with_frames, for the walker's own library.
#include "arch/Assembly.inc"

  begin_function SYMBOL(still_call_with_frames), 1
  open_frame (OtherRegisters + 8)
#ifdef __aarch64__
  store_callee_saved
  mov x16, x1
  pass_call_state
  blr x16
  move_callee_saved ldp, ldr, sp, Registers
#else
  store Registers, 1, CALLEE_SAVED
  end_prologue
  mov SECOND, %r11
  pass_call_state
  call *%r11
  load Registers, %rsp, CALLEE_SAVED
#endif
  close_frame
  ret
  end_function SYMBOL(still_call_with_frames)
