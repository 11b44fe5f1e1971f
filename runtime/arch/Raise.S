// The stubs of walker/Raise.h.
#include "arch/Assembly.inc"

// A raise leaves frames without returning from them.
  works_under BranchProtection
  upcall SYMBOL(still_on_raise)

#include STILL_ARCH_FILE(Raise.inc)
