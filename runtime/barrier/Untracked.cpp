#include "barrier/Untracked.h"

#include "heap/Lookup.h"

namespace stillpoint::gc {

void UntrackedObjects::addOld(std::span<WriteLog *const> Logs) {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  OwnVector<Object> Added;
  for (const WriteLog *Log : Logs)
    for (Object Obj : Log->Untracked)
      if (const BlockKind Kind = H.kinds().at(Obj);
          isOld(Kind) && (isLarge(Kind) || H.Occupied.test(bitOf(Obj))))
        Added.push_back(Obj);
  if (Added.empty())
    return;
  std::ranges::sort(Added);
  Added.erase(std::unique(Added.begin(), Added.end()), Added.end());
  std::ranges::set_union(std::exchange(Sorted, {}), Added,
                         std::back_inserter(Sorted));
}

void UntrackedObjects::removeUnmarked() {
  STILL_ASSERT_STOPPED();
  std::erase_if(Sorted, [](Object Obj) { return !isMarked(Obj); });
}

} // namespace stillpoint::gc
