// A qsort whose elements stay where collections can find them.
#include "base/OwnCards.h"
#include "threads/Thread.h"

#include <stillpoint/native.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

namespace {

struct SortedArray {
  char *element(size_t Index) const { return Base + (Index * Size); }

  /// Merging stays within bounds whatever Compare answers, and going depth
  /// first keeps small runs in the cache. Both lists start out the same.
  void sortIndices(size_t *Sorted, size_t *Spare, size_t Count) const {
    constexpr ptrdiff_t Ahead = 8;
    if (Count < 2)
      return;
    size_t *Middle = Spare + (Count / 2);
    size_t *End = Spare + Count;
    sortIndices(Spare, Sorted, Count / 2);
    sortIndices(Middle, Sorted + (Count / 2), End - Middle);
    size_t *Left = Spare;
    size_t *Right = Middle;
    while (Left != Middle && Right != End) {
      if (End - Right > Ahead) {
        __builtin_prefetch(element(Left[Ahead]));
        __builtin_prefetch(element(Right[Ahead]));
      }
      *Sorted++ = Compare(element(*Left), element(*Right), Context) > 0
                      ? *Right++
                      : *Left++;
    }
    std::copy(Right, End, std::copy(Left, Middle, Sorted));
  }

  char *Base;
  size_t Size;
  StillComparison Compare;
  void *Context;
};

} // namespace

void still_sort(void *Base, uint64_t Count, uint64_t Size,
                StillComparison Compare, void *Context) {
  stillpoint::RuntimeScope Running;
  const SortedArray Array{static_cast<char *>(Base), Size, Compare, Context};
  std::vector<size_t> Order(Count);
  std::iota(Order.begin(), Order.end(), 0);
  stillpoint::Thread::current().blocking([&] {
    Array.sortIndices(Order.data(), std::vector(Order).data(), Count);
  });

  if (Count * Size == 0)
    return;
  // No safepoint comes while the elements are in this copy.
  stillpoint::OwnVector<char> Copy(Count * Size);
  for (size_t I = 0; I < Count; ++I)
    std::memcpy(&Copy[I * Size], Array.element(Order[I]), Size);
  still_copy(Base, Copy.data(), Copy.size());
}
