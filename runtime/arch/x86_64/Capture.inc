  begin_function SYMBOL(still_call_with_frames), 1
  open_frame (OtherRegisters + 8)
  store Registers, 1, CALLEE_SAVED
  end_prologue
  mov SECOND, %r11
  pass_call_state
  call *%r11
  load Registers, %rsp, CALLEE_SAVED
  close_frame
  ret
  end_function SYMBOL(still_call_with_frames)
