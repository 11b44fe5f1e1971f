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

  begin_function SYMBOL(still_swap_stacks)
  sub sp, sp, #160
  .cfi_def_cfa_offset 160
  saved_pairs stp
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x9, sp
  str x9, [x0]
  mov sp, x1
  saved_pairs ldp
  add sp, sp, #160
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  mov x0, x2
  ret
  end_function SYMBOL(still_swap_stacks)

  begin_function SYMBOL(still_start_stack)
  .cfi_undefined x30
  blr x19
  brk #0
  end_function SYMBOL(still_start_stack)
