#include "heap/Forbidden.h"

#include "base/os/System.h"
#include "heap/Heap.h"

namespace stillpoint::gc {

/// Where a page is larger than a block, poison alone has to do.
static bool canForbid() { return os::pageSize() <= BlockBytes; }

void forbid(BlockIndex Index) {
  if (canForbid())
    os::forbid(theHeap().start(Index), BlockBytes);
}

void permit(BlockRun Run) {
  if (canForbid() &&
      !os::commit(theHeap().start(Run.Begin), Run.size() * BlockBytes))
    fatal("the system will not give back a block that stress has protected");
}

void permitIfOverread(BlockIndex Index) {
  constexpr size_t Margin = 8;
  const Heap &H = theHeap();
  const Word *const End = H.start(Index);
  const BlockKind Before = H.kinds().at(End - 1);
  if ((isMoving(Before) || Before == BlockKind::Mixed) &&
      (H.blockOf(End - 1).Filled > BlockWords - Margin ||
       H.Occupied.count(bitOf(End - Margin), bitOf(End)) != 0))
    permit(BlockRun::counted(Index, 1));
}

} // namespace stillpoint::gc
