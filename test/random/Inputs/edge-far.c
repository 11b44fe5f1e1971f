/* The helpers again, where only a link-time optimiser can see into them. */
#define HELPER(result, name) result far_##name
#include "edge.h"
