// What <stillpoint/contract.h> has compiled code do, for cooperative callers.
#ifndef STILLPOINT_TEST_UNIT_COLLECTOR_COMPILED_H
#define STILLPOINT_TEST_UNIT_COLLECTOR_COMPILED_H

#include "base/HeapRange.h"

#include <stillpoint/contract.h>

namespace stillpoint::test::compiled {

inline bool bit(const uint64_t *Map, uintptr_t Address) {
  const uintptr_t Offset = Address - still_heap.base;
  return __atomic_load_n(&Map[Offset / 512], __ATOMIC_RELAXED) >>
             (Offset / 8 % 64) &
         1;
}

inline uintptr_t expose(uintptr_t Word) {
  if (mayBeHeapAddress(Word) && !bit(still_heap.exposed, Word & UnboxingMask))
    still_expose_stub(Word & UnboxingMask);
  return Word;
}
inline uintptr_t expose(const void *Pointer) {
  return expose(reinterpret_cast<uintptr_t>(Pointer));
}

/// Stores an untyped word anywhere.
inline void storeWord(uintptr_t *Slot, uintptr_t Word) {
  const auto Address = reinterpret_cast<uintptr_t>(Slot);
  const uintptr_t Card = Address >> STILL_CARD_SHIFT;
  if (mayBeHeapAddress(Word) && Address - still_heap.base < still_heap.size) {
    if (!bit(still_heap.logged, Address))
      still_log_word_stub(Slot);
  } else if (mayBeHeapAddress(Word) &&
             __atomic_load_n(&still_heap.cards[Card % STILL_RECENT_CARDS],
                             __ATOMIC_RELAXED) != Card) {
    still_card_stub(Slot);
  }
  *Slot = Word;
}

} // namespace stillpoint::test::compiled

#endif
