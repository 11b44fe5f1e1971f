#include "heap/ForeignWords.h"

#include "base/CardTable.h"
#include "base/HeapRange.h"
#include "base/os/ProgramMemory.h"

#include <memory>
#include <vector>

namespace stillpoint::gc {

void forEachAddressInCards(
    std::span<const Word> Cards,
    FunctionRef<void(size_t Card, Word At, Word Bits)> Visit) {
  constexpr size_t CardsPerRead = 128;
  const size_t Batch = std::min(CardsPerRead, Cards.size());
  const auto Copy =
      std::make_unique_for_overwrite<Word[]>(Batch * CardBytes / WordBytes);
  const Word Begin = addressOf(Copy.get());
  for (size_t First = 0; First < Cards.size(); First += Batch) {
    const size_t Count = std::min(Batch, Cards.size() - First);
    os::readIfMapped(Cards.subspan(First, Count), CardBytes, Copy.get());
    forEachHeapAddress(
        Begin, Begin + (Count * CardBytes), [&](Word At, Word Bits) {
          const size_t Card = First + ((At - Begin) / CardBytes);
          Visit(Card, Cards[Card] + ((At - Begin) % CardBytes), Bits);
        });
  }
}

void forEachForeignAddress(Places Range, FunctionRef<void(Word Bits)> Visit) {
  std::vector<Word> Cards;
  for (Word Card = cardOf(Range.Begin); Card < Range.End; Card += CardBytes)
    Cards.push_back(Card);
  forEachAddressInCards(Cards, [&](size_t /*Card*/, Word At, Word Bits) {
    if (Range.Begin <= At && At < Range.End)
      Visit(Bits);
  });
}

} // namespace stillpoint::gc
