#include "base/OwnCards.h"

#include "base/CardTable.h"

#include <cstring>
#include <new>

namespace stillpoint {
namespace {

constexpr size_t wholeCards(size_t Bytes) {
  return cardOf(Bytes + CardBytes - 1);
}

class CardResource final : public std::pmr::memory_resource {
  // A pool aligns a chunk as its largest block, which may be more than a card.
  void *do_allocate(size_t Bytes, size_t Alignment) override {
    return Alignment <= CardBytes
               ? allocateCards(Bytes)
               : ::operator new(wholeCards(Bytes), std::align_val_t{Alignment});
  }
  void do_deallocate(void *Memory, size_t Bytes, size_t Alignment) override {
    if (Alignment <= CardBytes)
      freeCards(Memory, Bytes);
    else
      ::operator delete(Memory, std::align_val_t{Alignment});
  }
  bool do_is_equal(const memory_resource &Other) const noexcept override {
    return this == &Other;
  }
};

} // namespace

void *allocateCards(size_t Bytes) {
  void *Memory = ::operator new(wholeCards(Bytes), std::align_val_t{CardBytes});
  // Native code may have freed a block here that had marked cards.
  const auto Begin = reinterpret_cast<uintptr_t>(Memory);
  CardTable::get().forget(Begin, Begin + wholeCards(Bytes));
  return Memory;
}

void freeCards(void *Memory, size_t Bytes) {
  // A program with no cards does not pay for erasing long lists.
  constexpr size_t AlwaysErased = 8 * CardBytes;
  if (Bytes <= AlwaysErased || CardTable::get().isInUse()) {
    std::memset(Memory, 0, Bytes);
    __asm__ volatile("" : : "r"(Memory) : "memory");
  }
  ::operator delete(Memory, std::align_val_t{CardBytes});
}

std::pmr::memory_resource *cardResource() {
  static auto *Only = new CardResource;
  return Only;
}

} // namespace stillpoint
