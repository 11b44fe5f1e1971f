// Memory for those of the runtime's own records that hold heap addresses.
//
// Every word of a marked card is a root. So such a record must share no card
// with the program's blocks, and must leave no address behind for a later block
// to inherit, or it would keep dead objects alive.
#ifndef STILLPOINT_RUNTIME_BASE_OWNCARDS_H
#define STILLPOINT_RUNTIME_BASE_OWNCARDS_H

#include <cstddef>
#include <deque>
#include <memory_resource>
#include <vector>

namespace stillpoint {

void *allocateCards(size_t Bytes);
void freeCards(void *Memory, size_t Bytes);

/// A base for classes that are made with `new`.
struct InOwnCards {
  static void *operator new(size_t Bytes) { return allocateCards(Bytes); }
  static void operator delete(void *Memory, size_t Bytes) {
    freeCards(Memory, Bytes);
  }
};

template <typename T> struct CardAllocator {
  using value_type = T; // NOLINT(*-identifier-naming)

  CardAllocator() = default;
  template <typename Other> CardAllocator(CardAllocator<Other> /*Unused*/) {}
  bool operator==(const CardAllocator &) const = default;

  // NOLINTBEGIN(bugprone-sizeof-expression)
  T *allocate(size_t Count) {
    return static_cast<T *>(allocateCards(Count * sizeof(T)));
  }
  void deallocate(T *Memory, size_t Count) {
    freeCards(static_cast<void *>(Memory), Count * sizeof(T));
  }
  // NOLINTEND(bugprone-sizeof-expression)
};

template <typename T> using OwnVector = std::vector<T, CardAllocator<T>>;
template <typename T> using OwnDeque = std::deque<T, CardAllocator<T>>;

/// The source for a pool of small nodes. It is never destroyed.
std::pmr::memory_resource *cardResource();

} // namespace stillpoint

#endif
