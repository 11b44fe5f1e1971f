  begin_function SYMBOL(still_call_with_frames), 1
  open_frame (OtherRegisters + 8)
  store_callee_saved
  mov x16, x1
  pass_call_state
  blr x16
  move_callee_saved ldp, ldr, sp, Registers
  close_frame
  ret
  end_function SYMBOL(still_call_with_frames)
