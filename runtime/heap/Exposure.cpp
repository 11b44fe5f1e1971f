#include "heap/Exposure.h"

#include "base/Options.h"
#include "heap/Lookup.h"
#include "modules/Modules.h"

namespace stillpoint::gc {
namespace {

/// Only pauses act on it, and the stop protocol orders it for them.
constinit std::atomic<bool> AnythingIsExposed = false;

/// The words of a block's cell number \p I that an exposed address belongs to.
uint64_t exposedWords(BlockIndex Index, size_t I) {
  const Heap &H = theHeap();
  const size_t First = bitOf(H.start(Index));
  const uint64_t *Cell = H.Exposed.cell(First) + I;
  const uint64_t Words = Cell[0] >> 1 | Cell[1] << (Bitmap::CellBits - 1);
  return H.kind(Index) == BlockKind::Mixed ? Words & ~H.Occupied.cell(First)[I]
                                           : Words;
}

} // namespace

void expose(Word Address) {
  const Heap &H = theHeap();
  const size_t Bit = Address / WordBytes;
  const Word *Owned = wordOfBit(Bit - 1);
  if (H.kinds().at(Owned) == BlockKind::Free || H.Exposed.test(Bit) ||
      isSwitchedOff("exposure"))
    return;
  if (!mayBeExposed(Owned)) {
    H.headOf(Owned).HasExposures.store(true, std::memory_order_relaxed);
    if (!anyExposed()) {
      AnythingIsExposed.store(true, std::memory_order_relaxed);
      makeFramesAmbiguous();
    }
  }
  __atomic_fetch_or(H.Exposed.cell(Bit), Bitmap::maskOf(Bit), __ATOMIC_RELAXED);
}

bool anyExposed() { return AnythingIsExposed.load(std::memory_order_relaxed); }

bool isExposed(Object Obj, size_t Words) {
  const Heap &H = theHeap();
  const size_t End = bitOf(Obj) + 1 + Words;
  return mayBeExposed(Obj) &&
         (isLarge(H.kinds().at(Obj)) ||
          H.Exposed.find(true, bitOf(Obj) + 1, End) != End);
}

size_t countExposures(BlockIndex Index) {
  size_t Count = 0;
  if (mayBeExposed(theHeap().start(Index)))
    for (size_t I = 0; I < CellsPerBlock; ++I)
      if (const uint64_t Words = exposedWords(Index, I))
        Count += std::popcount(Words);
  return Count;
}

void forEachExposed(BlockIndex Index, FunctionRef<void(Object)> Visit) {
  STILL_ASSERT_STOPPED();
  const Word *Start = theHeap().start(Index);
  if (!mayBeExposed(Start))
    return;
  const Word *Done = Start;
  for (size_t I = 0; I < CellsPerBlock; ++I)
    for (uint64_t Left = exposedWords(Index, I); Left != 0; Left &= Left - 1) {
      const Word *Inside =
          Start + (I * Bitmap::CellBits) + std::countr_zero(Left);
      if (const Object Obj =
              Inside < Done ? Object() : findObjectAround(Inside)) {
        Done = Obj.storage() + occupiedWords(Obj, Obj.header());
        Visit(Obj);
      }
    }
}

void forgetDeadExposures(BlockIndex Index) {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  if (!mayBeExposed(H.start(Index)))
    return;
  const size_t First = bitOf(H.start(Index));
  uint64_t *Exposed = H.Exposed.cell(First);
  const uint64_t *Occupied = H.Occupied.cell(First);
  const uint64_t OfPreviousBlock = Exposed[0] & 1;
  uint64_t Left = 0;
  uint64_t Carry = 0;
  for (size_t I = 0; I < CellsPerBlock; ++I) {
    Left |= Exposed[I] &= Occupied[I] << 1 | Carry;
    Carry = Occupied[I] >> (Bitmap::CellBits - 1);
  }
  Exposed[0] |= OfPreviousBlock;
  Left |= (Exposed[CellsPerBlock] &= ~uint64_t{1} | Carry) & 1;
  H.block(Index).HasExposures.store(Left != 0, std::memory_order_relaxed);
}

} // namespace stillpoint::gc
