#include "heap/ForeignWords.h"

#include "base/CardTable.h"
#include "base/HeapRange.h"
#include "base/os/ProgramMemory.h"

#include <vector>

namespace stillpoint::gc {

void readCards(std::span<const Word> Cards,
               FunctionRef<void(size_t Position, const Word *Copy)> Visit) {
  constexpr size_t CardsPerRead = 128;
  constexpr size_t CardWords = CardBytes / WordBytes;
  const size_t Batch = std::min(CardsPerRead, Cards.size());
  OwnVector<Word> Copy(Batch * CardWords);
  for (size_t First = 0; First < Cards.size(); First += Batch) {
    const size_t Count = std::min(Batch, Cards.size() - First);
    os::readIfMapped(Cards.subspan(First, Count), CardBytes, Copy.data());
    for (size_t I = 0; I < Count; ++I)
      Visit(First + I, &Copy[I * CardWords]);
  }
}

void forEachForeignAddress(Places Range, FunctionRef<void(Word Bits)> Visit) {
  std::vector<Word> Cards;
  for (Word Card = cardOf(Range.Begin); Card < Range.End; Card += CardBytes)
    Cards.push_back(Card);
  readCards(Cards, [&](size_t Position, const Word *Copy) {
    const Word Card = Cards[Position];
    forEachHeapAddress(
        addressOf(Copy) + (std::max<Word>(Range.Begin, Card) - Card),
        addressOf(Copy) + std::min<Word>(Range.End - Card, CardBytes),
        [&](Word /*At*/, Word Bits) { Visit(Bits); });
  });
}

} // namespace stillpoint::gc
