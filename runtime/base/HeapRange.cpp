#include "base/HeapRange.h"

extern "C" {
StillHeap still_heap;
}
