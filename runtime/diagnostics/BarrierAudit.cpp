#include "diagnostics/BarrierAudit.h"

#include "diagnostics/Describe.h"
#include "heap/Exposure.h"
#include "heap/Lookup.h"

namespace stillpoint::gc {

/// Native code may write an exposed object with no barrier.
static void checkChangedWord(Slot Changed) {
  const Heap &H = theHeap();
  if (H.Logged.test(bitOf(Changed)) ||
      !H.kinds().covers(H.Values.address(Changed.loadRacing())))
    return;
  const Object Holder = findObjectAround(Changed);
  if (isExposed(Holder, objectWords(Holder)))
    return;
  forEachSlot(
      Holder, Holder.header(),
      [&](Slot Field) {
        if (Field == Changed)
          fatal("a reference was stored with no write barrier, at %s",
                describeOffset(Holder, addressOf(Field)).c_str());
      },
      placesOf(SlotRange::counted(Changed, 1)));
}

void BarrierAudit::add(SlotRange Run) {
  Runs.push_back(Run);
  for (Slot Field : Run)
    Contents.push_back(Field.loadRacing().bits());
}

void BarrierAudit::record() {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  for (BlockIndex Index : BlockRun{BlockIndex::First, H.frontier()}) {
    const BlockKind Kind = H.kind(Index);
    if (Kind == BlockKind::Large && H.block(Index).Head == Index &&
        mayHoldReferences(largeObjectAt(Index).header()))
      add(fieldsOf(largeObjectAt(Index)));
    if (!isOld(Kind) || isLarge(Kind))
      continue;
    const size_t End = bitOf(H.end(Index));
    for (size_t Bit = bitOf(H.start(Index));
         (Bit = H.Occupied.find(true, Bit, End)) < End;) {
      const Slot First(wordOfBit(Bit));
      Bit = H.Occupied.find(false, Bit, End);
      add({First, Slot(wordOfBit(Bit))});
    }
  }
}

void BarrierAudit::check() {
  STILL_ASSERT_STOPPED();
  const Word *Recorded = Contents.data();
  for (SlotRange Run : Runs)
    for (Slot Field : Run)
      if (Field.loadRacing().bits() != *Recorded++)
        checkChangedWord(Field);
  Runs.clear();
  Contents.clear();
}

} // namespace stillpoint::gc
