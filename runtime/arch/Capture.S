// still_call_with_frames, for the walker's own library.
#include "arch/Assembly.inc"

  works_under (BranchProtection | ShadowStack)

#include STILL_ARCH_FILE(Capture.inc)
