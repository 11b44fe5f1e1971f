// still_swap_stacks and still_start_stack; see Stubs.h.
#include "arch/Assembly.inc"

// A fiber has no shadow stack of its own.
  works_under BranchProtection

#include STILL_ARCH_FILE(Switch.inc)
