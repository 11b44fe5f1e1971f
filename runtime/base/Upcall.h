// A layer of the runtime uses only those below it; runtime/CMakeLists.txt has
// the order. STILL_UPCALL marks each exception: a function that one layer
// declares and calls, and that a higher one defines.
#ifndef STILLPOINT_BASE_UPCALL_H
#define STILLPOINT_BASE_UPCALL_H

#ifdef STILLPOINT_CHECKING_LAYERS
#define STILL_UPCALL [[gnu::weak]]
#else
#define STILL_UPCALL
#endif

#endif
