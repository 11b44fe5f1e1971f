// Bitmaps over memory that somebody else owns.
#ifndef STILLPOINT_RUNTIME_HEAP_BITMAP_H
#define STILLPOINT_RUNTIME_HEAP_BITMAP_H

#include "base/Assert.h"
#include "heap/Words.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace stillpoint::gc {

/// Only the members that say so may race with a writer.
class Bitmap {
public:
  static constexpr size_t CellBits = 64;

  constexpr Bitmap() = default;
  /// \p Cells begins with bit \p FirstBit, a multiple of CellBits.
  Bitmap(void *Cells, size_t FirstBit)
      : Origin(addressOf(Cells) - (FirstBit / 8)) {}

  uint64_t *cell(size_t Bit) const {
    return reinterpret_cast<uint64_t *>(Origin +
                                        (Bit / CellBits * sizeof(uint64_t)));
  }
  static uint64_t maskOf(size_t Bit) { return uint64_t{1} << Bit % CellBits; }

  /// May race.
  bool test(size_t Bit) const {
    return (loadRelaxed(cell(Bit)) & maskOf(Bit)) != 0;
  }
  void set(size_t Bit) const { *cell(Bit) |= maskOf(Bit); }

  /// Calls \p Apply with the first bit of each cell that overlaps the range,
  /// and the mask of the overlap.
  template <typename Function>
  static void forEachCell(size_t Begin, size_t End, Function Apply) {
    while (Begin < End) {
      size_t Offset = Begin % CellBits;
      size_t Count = std::min(CellBits - Offset, End - Begin);
      Apply(Begin - Offset, ~uint64_t{0} >> (CellBits - Count) << Offset);
      Begin += Count;
    }
  }

  void set(size_t Begin, size_t End) const {
    forEachCell(Begin, End,
                [&](size_t Bit, uint64_t Mask) { *cell(Bit) |= Mask; });
  }
  void clear(size_t Begin, size_t End) const {
    forEachCell(Begin, End,
                [&](size_t Bit, uint64_t Mask) { *cell(Bit) &= ~Mask; });
  }
  void fill(size_t Begin, size_t End, bool Bit) const {
    STILL_ASSERT((Begin | End) % CellBits == 0, "a fill covers whole cells");
    std::memset(cell(Begin), Bit ? -1 : 0, (End - Begin) / 8);
  }

  size_t count(size_t Begin, size_t End) const {
    size_t Set = 0;
    forEachCell(Begin, End, [&](size_t Bit, uint64_t Mask) {
      if (const uint64_t Bits = *cell(Bit) & Mask)
        Set += std::popcount(Bits);
    });
    return Set;
  }

  /// The first bit of the range that is \p Wanted, or else \p End.
  size_t find(bool Wanted, size_t Begin, size_t End) const {
    const uint64_t Flip = Wanted ? 0 : ~uint64_t{0};
    for (; Begin < End; Begin += CellBits - (Begin % CellBits))
      if (uint64_t Rest = (*cell(Begin) ^ Flip) >> Begin % CellBits)
        return std::min(End, Begin + std::countr_zero(Rest));
    return End;
  }

  /// The last set bit up to and including \p Bit. There must be one.
  size_t findLastSet(size_t Bit) const {
    for (;; Bit -= (Bit % CellBits) + 1)
      if (uint64_t Rest = *cell(Bit) << (~Bit % CellBits))
        return Bit - std::countl_zero(Rest);
  }

private:
  /// Where bit zero would be, so that no index needs a subtraction.
  Word Origin = 0;
};

/// A word's index in the heap's bitmaps, and back.
inline size_t bitOf(Place Where) { return Where.Address / WordBytes; }
inline Word *wordOfBit(size_t Bit) { return wordAt(Bit * WordBytes); }

} // namespace stillpoint::gc

#endif
