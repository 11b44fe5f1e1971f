// A qsort whose elements stay where collections can find them.
#include "threads/Thread.h"

#include <stillpoint/native.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

/// By merging, which stays within bounds whatever \p IsLess answers.
template <typename Function>
static std::vector<size_t> sortedIndices(size_t Count, Function IsLess) {
  std::vector<size_t> Runs(Count);
  std::vector<size_t> Merged(Count);
  std::iota(Runs.begin(), Runs.end(), 0);
  auto At = [&](size_t Index) { return Runs.data() + std::min(Index, Count); };
  for (size_t Width = 1; Width < Count; Width *= 2, Runs.swap(Merged))
    for (size_t Low = 0; Low < Count; Low += 2 * Width)
      std::merge(At(Low), At(Low + Width), At(Low + Width),
                 At(Low + (2 * Width)), &Merged[Low], IsLess);
  return Runs;
}

void still_sort(void *Base, uint64_t Count, uint64_t Size,
                StillComparison Compare, void *Context) {
  stillpoint::RuntimeScope Running;
  auto Element = [=](size_t Index) {
    return static_cast<char *>(Base) + (Index * Size);
  };
  std::vector<size_t> Source;
  stillpoint::Thread::current().blocking([&] {
    Source = sortedIndices(Count, [&](size_t A, size_t B) {
      return Compare(Element(B), Element(A), Context) > 0;
    });
  });

  // No safepoint comes while an element is held aside.
  still_log_range(Base, Count * Size);
  std::vector<char> Held(Size);
  for (size_t First = 0; First < Count; ++First) {
    if (Source[First] == First)
      continue;
    std::memcpy(Held.data(), Element(First), Size);
    size_t To = First;
    for (; Source[To] != First; To = std::exchange(Source[To], To))
      std::memcpy(Element(To), Element(Source[To]), Size);
    std::memcpy(Element(To), Held.data(), Size);
    Source[To] = To;
  }
}
