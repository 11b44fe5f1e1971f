#include "roots/CardScan.h"

#include "barrier/Barrier.h"
#include "base/CardTable.h"
#include "heap/Bitmap.h"
#include "heap/ForeignWords.h"
#include "modules/Modules.h"

namespace stillpoint::gc {

static_assert(CardBytes == Bitmap::CellBits * WordBytes);

template <typename Visitor>
void CardScan::forEachWithin(Places Range, Visitor Visit) {
  for (auto Card = std::ranges::lower_bound(Addresses, cardOf(Range.Begin));
       Card != Addresses.end() && *Card < Range.End; ++Card)
    Visit(*Card, Notes[Card - Addresses.begin()]);
}

void CardScan::cover(Places Range) {
  forEachWithin(Range, [&](Word Card, Note &Noted) {
    Bitmap::forEachCell(
        std::max<Word>(Range.Begin, Card) / WordBytes,
        std::min<Word>(Range.End, Card + CardBytes) / WordBytes,
        [&](size_t /*Bit*/, uint64_t Mask) { Noted.CoveredWords |= Mask; });
  });
}

void CardScan::cover(const StillGlobal &Values) {
  const StillLayout &Layout = *Values.layout;
  const Word Begin = addressOf(Values.address);
  const Word End = Begin + bytesOf(Values);
  if (Begin == End)
    return;
  // A value may be much longer than a card, so each is walked only once.
  Word Next = Begin;
  forEachWithin({Begin, End}, [&](Word Card, Note &Noted) {
    if (Card > Next)
      Next += (Card - Next) / Layout.size * Layout.size;
    for (; Next < std::min(End, Card + CardBytes); Next += Layout.size)
      contract::forEachReference(Layout, Next, [&](Word At) {
        if (cardOf(At) == Card)
          Noted.CoveredWords |= Bitmap::maskOf(At / WordBytes);
        else
          cover(Places{At, At + WordBytes});
      });
  });
}

void CardScan::noteStack(os::StackBounds Bounds) {
  forEachWithin({Bounds.Low, Bounds.High},
                [](Word /*Card*/, Note &Noted) { Noted.IsOnStack = true; });
}

void CardScan::finish(bool IsMinor,
                      FunctionRef<void(Word Bits, bool Exposes)> Pin) {
  CardTable &Cards = CardTable::get();
  std::ranges::sort(Loans);
  Word LentEnd = 0;
  for (Word Lent : Loans)
    for (LentEnd = std::max(LentEnd, cardOf(Lent));
         Cards.stateAt(LentEnd) & CardTable::Marked; LentEnd += CardBytes)
      Cards.mark(LentEnd);

  std::vector<Word> ToRead;
  std::vector<size_t> Positions;
  for (size_t I = 0; I < Addresses.size(); ++I)
    if (~Notes[I].CoveredWords != 0) {
      ToRead.push_back(Addresses[I]);
      Positions.push_back(I);
    }
  std::vector<bool> IsNeeded(Addresses.size());
  readCards(ToRead, [&](size_t Read, const Word *Copy) {
    const Note &Noted = Notes[Positions[Read]];
    bool HasReferent = false;
    for (uint64_t Left = ~Noted.CoveredWords; Left != 0; Left &= Left - 1) {
      const Word Bits = Copy[std::countr_zero(Left)];
      if (theHeap().kindOfMasked(Value(Bits)) == BlockKind::Free)
        continue;
      HasReferent = true;
      if (!IsMinor || concernsPause(Bits))
        Pin(Bits, !Noted.IsOnStack);
    }
    IsNeeded[Positions[Read]] = HasReferent;
    if (HasReferent)
      makeFramesAmbiguous();
  });
  for (size_t I = 0; I < Addresses.size(); ++I)
    if (!IsNeeded[I] && !(Cards.stateAt(Addresses[I]) & CardTable::Dirty))
      Cards.unmark(Addresses[I]);
}

} // namespace stillpoint::gc
