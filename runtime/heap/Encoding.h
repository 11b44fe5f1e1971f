// How a word of the program names an address.
//
// One mask serves every encoding, so the tracing loops are compiled once: they
// look up the masked word's block, and ask whether the word is a reference only
// when that block concerns them. A move adds the distance to the word, which
// keeps any tag.
#ifndef STILLPOINT_RUNTIME_HEAP_ENCODING_H
#define STILLPOINT_RUNTIME_HEAP_ENCODING_H

#include "heap/Words.h"

#include <bit>

namespace stillpoint::gc {

class Encoding {
public:
  constexpr Encoding() = default;
  explicit Encoding(uint64_t Contract)
      : StartsOnly((Contract & STILL_ENCODING_STARTS) != 0) {
    const auto A = static_cast<uint16_t>(Contract >> STILL_ENCODING_A_SHIFT);
    const auto B = static_cast<uint16_t>(Contract >> STILL_ENCODING_B_SHIFT);
    if (static_cast<uint8_t>(Contract) == STILL_ENCODING_LOW_TAGS) {
      LowTagMask = (1U << A) - 1;
      ReferenceTags = B;
      UsualTag = std::countr_zero(B);
      AddressMask = ~Word{LowTagMask};
    } else if (static_cast<uint8_t>(Contract) == STILL_ENCODING_NAN_BOX) {
      FirstBox = A;
      LastBox = B;
      AddressMask = (Word{1} << BoxShift) - 1;
    }
  }

  bool operator==(const Encoding &) const = default;

  /// Whether every reference in a slot is to the start of an object.
  bool startsOnly() const { return StartsOnly; }

  /// The bits of a reference that are its address.
  Word addressMask() const { return AddressMask; }

  /// The address that \p Held refers to, should it be a reference.
  Word masked(Value Held) const { return Held.bits() & AddressMask; }

  /// What is added to a plain address to make it a reference. This is zero
  /// unless tag zero marks an immediate.
  Word usualTag() const { return UsualTag; }

  bool isReference(Value Held) const {
    const Word Bits = Held.bits();
    if ((Bits & ~AddressMask) == UsualTag)
      return true;
    return LowTagMask != 0
               ? (ReferenceTags >> (Bits & LowTagMask) & 1) != 0
               : FirstBox <= Bits >> BoxShift && Bits >> BoxShift <= LastBox;
  }

  /// Zero if the word is no reference.
  Word address(Value Held) const {
    return isReference(Held) ? masked(Held) : 0;
  }

  /// The address in a word that may be a reference, a plain pointer or neither.
  Word ambiguousAddress(Word Bits) const {
    return LowTagMask != 0 ? Bits & AddressMask : address(Value(Bits));
  }

  /// Clears a NaN box, and leaves any low tag.
  Word unboxingMask() const { return AddressMask | LowTagMask; }

private:
  static constexpr unsigned BoxShift = 48;

  Word AddressMask = ~Word{0};
  uint16_t LowTagMask = 0;
  uint16_t ReferenceTags = 0;
  uint16_t FirstBox = 0;
  uint16_t LastBox = 0;
  uint8_t UsualTag = 0;
  bool StartsOnly = false;
};

} // namespace stillpoint::gc

#endif
