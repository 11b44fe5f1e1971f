  .set FeatureProperty, 0xc0000000 // GNU_PROPERTY_AARCH64_FEATURE_1_AND
  .set BranchProtection, 1 | 2     // BTI and PAC
  .set ShadowStack, 4              // GCS

// These are `bti jc` and `bti c`, as every assembler takes them.
.macro landing_pad jumped_to
  .if \jumped_to
  hint #38
  .else
  hint #34
  .endif
.endm

// A stub's frame, from the stack pointer up: a frame record, a CallState with
// its registers as the frametable numbers them, and vector registers.
  .set ReturnAddress, 16
  .set Registers, 32
  .set OtherRegisters, Registers + 8 * 11
  .set Vectors, Registers + 8 * 32

.macro open_frame bytes
  .set Frame, \bytes
  sub sp, sp, #Frame
  .cfi_def_cfa_offset Frame
  stp x29, x30, [sp]
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
.endm

.macro close_frame
  ldr x30, [sp, #8]
  add sp, sp, #Frame
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
.endm

// `pair` is stp or ldp, and `single` str or ldr.
.macro move_callee_saved pair, single, base, at
  \pair x19, x20, [\base, #\at]
  \pair x21, x22, [\base, #\at + 16]
  \pair x23, x24, [\base, #\at + 32]
  \pair x25, x26, [\base, #\at + 48]
  \pair x27, x28, [\base, #\at + 64]
  \single x29, [\base, #\at + 80]
.endm

// An unwinder finds them in the CallState, moved roots included.
.macro store_callee_saved
  move_callee_saved stp, str, sp, Registers
  .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
  .cfi_rel_offset x\n, Registers + 8 * (\n - 19)
  .endr
.endm

// Completes the CallState and makes it the second argument.
.macro pass_call_state
  add x17, sp, #Frame
  stp x30, x17, [sp, #ReturnAddress]
  add x1, sp, #ReturnAddress
  mov x29, sp
.endm
