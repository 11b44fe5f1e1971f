// How a word of the program names an address.
//
// One mask serves every encoding, so the tracing loops are compiled once: they
// look up the masked word's block, and ask whether the word is a reference only
// when that block concerns them. A move adds the distance to the word, which
// keeps any tag.
#ifndef STILLPOINT_RUNTIME_HEAP_ENCODING_H
#define STILLPOINT_RUNTIME_HEAP_ENCODING_H

#include "heap/Object.h"

namespace stillpoint::heap {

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

  /// What makes a plain address a reference. Zero unless that tag is an
  /// immediate's.
  Word usualTag() const { return UsualTag; }

  bool isReference(Word Value) const {
    if ((Value & ~AddressMask) == UsualTag)
      return true;
    return LowTagMask != 0
               ? (ReferenceTags >> (Value & LowTagMask) & 1) != 0
               : FirstBox <= Value >> BoxShift && Value >> BoxShift <= LastBox;
  }

  /// Zero if the word is no reference.
  Word address(Word Value) const {
    return isReference(Value) ? Value & AddressMask : 0;
  }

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

} // namespace stillpoint::heap

#endif
