#include "trace/Holding.h"

#include "heap/Exposure.h"
#include "heap/Lookup.h"

namespace stillpoint::gc {

/// Any address will do, since an exposed object may be written as bytes.
static void holdObjectAt(Word Address) {
  if (isMovable(owningWord(Address), theHeap().kinds().ofReferent(Address)))
    if (const Object Obj = findObject(Address))
      Obj.setHeader(Obj.header().with(Header::Stays));
}

void holdExposed(Object Obj, Places Within) {
  STILL_ASSERT_STOPPED();
  const Encoding &Values = theHeap().Values;
  const Header H = Obj.header();
  if (isMovable(Obj, theHeap().kinds().at(Obj)))
    Obj.setHeader(H.with(Header::Stays));
  if (!mayHoldAddresses(H))
    return;
  forEachSlot(
      Obj, H,
      [&](Slot Field) { holdObjectAt(Values.address(Field.loadRacing())); },
      Within);
  forEachAmbiguousWord(
      Obj, H,
      [&](Word Bits) {
        expose(Values.ambiguousAddress(Bits));
        holdObjectAt(Values.ambiguousAddress(Bits));
      },
      Within);
}

void holdReferentsOf(SlotRange Words) {
  const Heap &H = theHeap();
  for (Slot At = Words.Begin; At < Words.End;) {
    const BlockKind Kind = H.kinds().at(At);
    if (!isOld(Kind) || isInNursery(At, Kind) || !mayBeExposed(At))
      return;
    const Object Obj = findObjectAround(At);
    if (!Obj)
      return;
    const SlotRange Fields = fieldsOf(Obj);
    if (isExposed(Obj, HeaderWords + Fields.size()))
      holdExposed(Obj, placesOf({At, Words.End}));
    At = std::max(At + 1, Fields.End);
  }
}

} // namespace stillpoint::gc
