#include "heap/Landmarks.h"

#include "heap/Lookup.h"

#include <vector>

namespace stillpoint::gc {
namespace {

struct LandmarkedBlocks {
  LeafMutex Lock;
  std::vector<BlockIndex> List;
};

LandmarkedBlocks &landmarkedBlocks() {
  static auto *Only = new LandmarkedBlocks;
  return *Only;
}

/// The nearest header at or below \p Inside that needs no walk to find: a
/// landmark, the first word of a hole, or that of the block.
size_t knownHeaderBelow(const Word *Inside) {
  const Heap &H = theHeap();
  const bool HasHoles = isOld(H.kinds().at(Inside));
  for (size_t Bit = bitOf(Inside);; Bit -= (Bit % Bitmap::CellBits) + 1) {
    const unsigned Above = ~Bit % Bitmap::CellBits;
    const uint64_t Marks = loadRelaxed(H.Landmarks.cell(Bit)) << Above;
    const uint64_t Old = HasHoles ? *H.Occupied.cell(Bit) << Above : 0;
    if ((Marks | Old) != 0)
      return Bit - std::countl_zero(Marks | Old) + (Old > Marks ? 1 : 0);
    if (Bit % BlockWords < Bitmap::CellBits)
      return Bit - (Bit % BlockWords);
  }
}

} // namespace

Object findObjectWhileRunning(Word Address) {
  STILL_ASSERT_RUNNING();
  const Heap &H = theHeap();
  const Word *Inside = owningWord(Address);
  const BlockKind Kind = H.kinds().at(Inside);
  if (Kind == BlockKind::Free || isLarge(Kind) ||
      (isOld(Kind) && H.Occupied.test(bitOf(Inside))))
    return findObjectAround(Inside);

  for (size_t Bit = knownHeaderBelow(Inside);;) {
    const Object Obj = Object::headedAt(wordOfBit(Bit));
    const Header Bits = Obj.header();
    const size_t Words = Bits.isForwarded() ? 0 : declaredWords(Obj, Bits);
    if (Words == 0)
      return {};
    if (Bit + Words > bitOf(Inside))
      return Obj;
    if (Bit % Bitmap::CellBits + Words >= Bitmap::CellBits)
      addLandmark(wordOfBit(Bit + Words));
    Bit += Words;
  }
}

void addLandmark(const Word *Room) {
  const Heap &H = theHeap();
  __atomic_fetch_or(H.Landmarks.cell(bitOf(Room)), Bitmap::maskOf(bitOf(Room)),
                    __ATOMIC_RELAXED);
  std::atomic<bool> &IsListed = H.blockOf(Room).HasLandmarks;
  if (IsListed.load(std::memory_order_relaxed) ||
      IsListed.exchange(true, std::memory_order_relaxed))
    return;
  os::ErrorGuard Errors;
  std::scoped_lock Guard(landmarkedBlocks().Lock);
  landmarkedBlocks().List.push_back(H.indexOf(Room));
}

void forgetLandmarks() {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  for (BlockIndex Index : landmarkedBlocks().List) {
    H.fill(H.Landmarks, Index, false);
    H.block(Index).HasLandmarks.store(false, std::memory_order_relaxed);
  }
  landmarkedBlocks().List.clear();
}

} // namespace stillpoint::gc
