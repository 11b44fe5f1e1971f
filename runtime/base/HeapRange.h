// The one test that every layer may make of a word: might it be in the heap?
#ifndef STILLPOINT_RUNTIME_BASE_HEAPRANGE_H
#define STILLPOINT_RUNTIME_BASE_HEAPRANGE_H

#include <stillpoint/contract.h>

#include <cstddef>
#include <cstdint>

namespace stillpoint {

/// Clears a NaN box. It is written when the first module registers.
inline constinit uintptr_t UnboxingMask = ~uintptr_t{0};

/// The test that <stillpoint/contract.h> gives to compiled code.
inline bool mayBeHeapAddress(uintptr_t Word) {
  return (Word & UnboxingMask) - still_heap.base < still_heap.size;
}

/// Whether any of \p Count words passes that test. It has no branch, so that it
/// is vectorised.
[[gnu::no_sanitize("thread")]] inline bool
holdsHeapAddress(const uintptr_t *Words, size_t Count) {
  const uintptr_t Mask = UnboxingMask;
  const uintptr_t Base = still_heap.base;
  const uintptr_t Size = still_heap.size;
  uintptr_t Signs = 0;
  for (size_t I = 0; I < Count; ++I) {
    const uintptr_t Offset = (Words[I] & Mask) - Base;
    Signs |= (Offset - Size) & ~Offset;
  }
  return static_cast<intptr_t>(Signs) < 0;
}

/// Calls \p Visit with the address and contents of each word from \p Begin up
/// to \p End that passes that test. The program may never have written those
/// words, and native code may be writing them now.
template <typename Visitor>
[[gnu::no_sanitize("thread", "address")]] void
forEachHeapAddress(uintptr_t Begin, uintptr_t End, Visitor Visit) {
  const uintptr_t Mask = UnboxingMask;
  const uintptr_t Base = still_heap.base;
  const uintptr_t Size = still_heap.size;
  constexpr uintptr_t Step = sizeof(uintptr_t);
  for (uintptr_t At = (Begin + Step - 1) & -Step; At + Step <= End;
       At += Step) {
    const uintptr_t Word = *reinterpret_cast<const volatile uintptr_t *>(At);
    if ((Word & Mask) - Base < Size) [[unlikely]]
      Visit(At, Word);
  }
}

} // namespace stillpoint

#endif
