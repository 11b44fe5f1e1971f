// Writes of many bytes at once, with their barrier.
//
// Most that go into the heap are logged whole, for the next pause to look
// through. One so long that it would lengthen that pause is looked through here
// instead, and only the pieces that concern a pause are logged. One that goes
// elsewhere is always looked through, for the cards that it must mark.
#include "barrier/Barrier.h"
#include "barrier/WriteLog.h"
#include "base/CardTable.h"
#include "heap/Lookup.h"
#include "modules/Modules.h"

#include <stillpoint/native.h>

using namespace stillpoint;
using namespace stillpoint::gc;

namespace {

/// The words that a write of \p Bytes, at least one, has touched.
SlotRange wordsTouched(void *Address, size_t Bytes) {
  return {Slot(owningWord(addressOf(Address) + 1)),
          Slot(owningWord(addressOf(Address) + Bytes)) + 1};
}

/// Whether a write at \p Address, in a block of \p Kind, may need logging.
bool needsLogging(void *Address, BlockKind Kind) {
  return isOld(Kind) && (Kind != BlockKind::Large ||
                         mayHoldAddresses(largeObjectAround(Address).header()));
}

/// Calls \p Note with each part of a range, up to a card long, that has a word
/// which passes \p Matters. All of those pass mayBeHeapAddress.
template <typename Predicate, typename Function>
void forEachPieceWith(SlotRange Range, Predicate Matters, Function Note) {
  while (Range.Begin < Range.End) {
    const Slot End = std::min(
        Range.End, Slot::at(cardOf(addressOf(Range.Begin)) + CardBytes));
    if (holdsHeapAddress(Range.Begin.storage(), End - Range.Begin))
      for (Slot Written : SlotRange{Range.Begin, End})
        if (Matters(Written.loadRacing().bits())) {
          Note(SlotRange{Range.Begin, End});
          break;
        }
    Range.Begin = End;
  }
}

[[gnu::noinline]] void markCardsOf(void *Address, size_t Bytes) {
  forEachPieceWith(wordsTouched(Address, Bytes), mayBeHeapAddress,
                   [](SlotRange Piece) { markCard(Piece.Begin.storage()); });
}

/// Follows the write. It is apart so that a young range saves no registers.
[[gnu::noinline]] void noteOldRange(void *Address, size_t Bytes) {
  const SlotRange Range = wordsTouched(Address, Bytes);
  // Under stress every changed reference must be in a log.
  if (Range.size() / RangeWordsPerSlot < heaviestLog() || options().Stress != 0)
    logWords(Range);
  else
    forEachPieceWith(Range, concernsPause, logWords);
}

/// The marker trusts what a reference slot holds, and memmove may store a word
/// in pieces.
[[gnu::noinline]] void moveWholeWords(Word *To, const Word *From,
                                      size_t Count) {
  if (To < From)
    for (size_t I = 0; I < Count; ++I)
      storeRelaxed(To + I, From[I]);
  else
    for (size_t I = Count; I-- != 0;)
      storeRelaxed(To + I, From[I]);
}

} // namespace

void still_log_range(void *Address, uint64_t Bytes) {
  if (Bytes != 0 && needsLogging(Address, theHeap().kinds().at(Address)))
    logWords(wordsTouched(Address, Bytes));
}

void still_note_range(void *Address, uint64_t Bytes) {
  if (Bytes == 0)
    return;
  if (!isInHeap(Address)) {
    if (programHasAmbiguousFrames())
      markCardsOf(Address, Bytes);
  } else if (needsLogging(Address, theHeap().kinds().at(Address))) {
    forEachPieceWith(wordsTouched(Address, Bytes), mayBeHeapAddress, logWords);
  }
}

void still_move_range(void *To, const void *From, uint64_t Bytes) {
  if (Bytes == 0)
    return;
  if (!needsLogging(To, theHeap().kinds().at(To))) {
    std::memmove(To, From, Bytes);
    if (!isInHeap(To))
      markCardsOf(To, Bytes);
    return;
  }
  if (isMarking() && (addressOf(To) | addressOf(From) | Bytes) % WordBytes == 0)
    moveWholeWords(static_cast<Word *>(To), static_cast<const Word *>(From),
                   Bytes / WordBytes);
  else
    std::memmove(To, From, Bytes);
  noteOldRange(To, Bytes);
}

void still_copy(void *To, const void *From, uint64_t Bytes) {
  RuntimeScope Running;
  still_move_range(To, From, Bytes);
}
