// The register-saving stubs, still_call_on_stack and the trampolines.
#include "arch/Assembly.inc"
#include "arch/Stubs.h"

// A watermark replaces a return address.
  works_under BranchProtection
  upcall SYMBOL(still_on_refill)
  upcall SYMBOL(still_on_poll)
  upcall SYMBOL(still_on_log)
  upcall SYMBOL(still_on_log_word)
  upcall SYMBOL(still_on_card)
  upcall SYMBOL(still_on_expose)
  upcall SYMBOL(still_trampoline_personality)

// Opens the unwind table of the trampolines. Each follows the distance to its
// target's slot, and is entered with its own address in the return address
// column, so the slot is at: column - 4 + *(int32_t *)(column - 4).
.macro begin_trampolines column
  .bss
  .p2align 3
  .globl still_trampoline_targets
  .hidden still_trampoline_targets
still_trampoline_targets:
  .zero 8 * STILL_TRAMPOLINE_COUNT

  begin_function still_watermark
  .cfi_personality 0x1b, still_trampoline_personality
  .hidden still_trampoline_personality
  // DW_CFA_expression: breg -4, dup, deref_size 4, const1u 32, shl,
  // const1u 32, shra, plus.
  .cfi_escape 0x10, \column, 12, 0x70 + \column, 0x7c, 0x12, 0x94, 4, 0x08, 32, 0x24, 0x08, 32, 0x26, 0x22
  .globl still_trampolines
  .hidden still_trampolines
  .set still_trampolines, . + 4
.endm

#include STILL_ARCH_FILE(Stubs.inc)
