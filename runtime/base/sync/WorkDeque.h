//===- WorkDeque.h - A growable work-stealing deque -------------*- C++ -*-===//
//
// Chase and Lev, "Dynamic Circular Work-Stealing Deque" (SPAA 2005). One owner
// pushes and pops at the bottom; any thread steals from the top.
//
// Ordering, which has to hold on Arm:
// - Every store to Bottom is a release and a thief's load of it an acquire, so
//   a thief sees the item, the ring that holds it and whatever it points to.
// - pop() stores Bottom and then loads Top; steal() loads Top and then Bottom.
//   All four are sequentially consistent, so the two cannot both miss the
//   other's claim on an item. They are not fences, which ThreadSanitizer does
//   not model.
// - A thief reads its item before it advances Top, and push() acquires Top, so
//   a cell is reused only after that read. A thief that is late may read a torn
//   item, but then it loses the exchange.
//
//===----------------------------------------------------------------------===//

#ifndef STILLPOINT_RUNTIME_BASE_SYNC_WORKDEQUE_H
#define STILLPOINT_RUNTIME_BASE_SYNC_WORKDEQUE_H

#include "base/Assert.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace stillpoint {

/// \p T is trivially copyable and a whole number of words.
template <typename T> class WorkDeque {
public:
  explicit WorkDeque(size_t Capacity = 256)
      : Owned(std::make_unique<Ring>(std::bit_ceil(Capacity))),
        Shared(Owned.get()) {}

  /// Owner only.
  void push(T Item) {
    int64_t B = Bottom.load(std::memory_order_relaxed);
    if (B - Top.load(std::memory_order_acquire) > Owned->Mask) [[unlikely]]
      grow();
    STILL_ASSERT(B - Top.load(std::memory_order_relaxed) <= Owned->Mask,
                 "a push overwrites no item");
    Owned->store(B, Item);
    Bottom.store(B + 1, std::memory_order_release);
  }

  /// Owner only. Takes the newest item.
  std::optional<T> pop() {
    int64_t B = Bottom.load(std::memory_order_relaxed) - 1;
    if (B < Top.load(std::memory_order_relaxed))
      return std::nullopt;
    Bottom.store(B, std::memory_order_seq_cst);
    int64_t First = Top.load(std::memory_order_seq_cst);
    if (First < B) [[likely]]
      return Owned->load(B);
    bool Won = First == B && Top.compare_exchange_strong(First, B + 1);
    Bottom.store(B + 1, std::memory_order_release);
    return Won ? std::optional(Owned->load(B)) : std::nullopt;
  }

  /// Any thread. Takes the oldest item, and fails only if it saw none.
  std::optional<T> steal() {
    int64_t First = Top.load(std::memory_order_seq_cst);
    while (First < Bottom.load(std::memory_order_seq_cst)) {
      T Item = Shared.load(std::memory_order_acquire)->load(First);
      if (Top.compare_exchange_strong(First, First + 1))
        return Item;
    }
    return std::nullopt;
  }

  /// Any thread. A hint unless the deque is quiet.
  size_t size() const {
    int64_t Count = Bottom.load(std::memory_order_relaxed) -
                    Top.load(std::memory_order_relaxed);
    return Count > 0 ? Count : 0;
  }
  bool empty() const { return size() == 0; }

  /// Shows \p Visit the words of each of the newest \p Count items, in place.
  /// Nobody else may be using the deque.
  template <typename Function> void visitNewest(size_t Count, Function Visit) {
    for (int64_t End = Bottom, I = End - std::min(Count, size()); I < End; ++I)
      Visit(static_cast<void *>(Owned->Cells[I & Owned->Mask].data()));
  }

  /// Frees the rings that were outgrown. No thief may be active.
  void releaseOutgrown() { Owned->Outgrown.reset(); }

private:
  static constexpr size_t ItemBytes = sizeof(T);
  static constexpr size_t ItemWords = ItemBytes / sizeof(uintptr_t);
  static constexpr size_t CacheLineBytes = 64;
  using Words = std::array<uintptr_t, ItemWords>;

  struct Ring {
    explicit Ring(size_t Capacity)
        : Mask(static_cast<int64_t>(Capacity) - 1), Cells(Capacity) {}

    T load(int64_t Index) const {
      Words Item;
      for (size_t I = 0; I < ItemWords; ++I)
        Item[I] = Cells[Index & Mask][I].load(std::memory_order_relaxed);
      return std::bit_cast<T>(Item);
    }

    void store(int64_t Index, T Value) {
      auto Item = std::bit_cast<Words>(Value);
      for (size_t I = 0; I < ItemWords; ++I)
        Cells[Index & Mask][I].store(Item[I], std::memory_order_relaxed);
    }

    const int64_t Mask;
    std::vector<std::array<std::atomic<uintptr_t>, ItemWords>> Cells;
    /// Kept because a thief may still be reading it.
    std::unique_ptr<Ring> Outgrown;
  };

  [[gnu::noinline]] void grow() {
    auto Larger = std::make_unique<Ring>(2 * Owned->Cells.size());
    for (int64_t I = Top, End = Bottom; I < End; ++I)
      Larger->store(I, Owned->load(I));
    Larger->Outgrown = std::move(Owned);
    Owned = std::move(Larger);
    Shared.store(Owned.get(), std::memory_order_release);
  }

  alignas(CacheLineBytes) std::atomic<int64_t> Bottom = 0;
  std::unique_ptr<Ring> Owned;
  alignas(CacheLineBytes) std::atomic<int64_t> Top = 0;
  std::atomic<Ring *> Shared;
};

} // namespace stillpoint

#endif
