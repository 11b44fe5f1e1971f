// Builds and decodes the object header that <stillpoint/contract.h> defines.
//
// The plugin, the collectors and front ends all use this file, so it depends on
// neither LLVM nor the runtime. Code that computes a header at run time takes
// the shifts and widths from the fields that Header names.
#ifndef STILLPOINT_ABI_HEADER_H
#define STILLPOINT_ABI_HEADER_H

#include <stillpoint/contract.h>

#include <cstdint>

namespace stillpoint::contract {

inline constexpr uint64_t WordBytes = STILL_WORD_BYTES;

/// The size of the header, which lies just below an object's start.
inline constexpr uint64_t HeaderWords = 1;
inline constexpr uint64_t HeaderBytes = HeaderWords * WordBytes;

constexpr uint64_t wordsFor(uint64_t Bytes) {
  return (Bytes + WordBytes - 1) / WordBytes;
}

/// A run of bits in a word.
struct BitField {
  constexpr uint64_t largest() const { return (uint64_t{1} << Width) - 1; }
  constexpr uint64_t extract(uint64_t Word) const {
    return Word >> Shift & largest();
  }
  /// Drops the bits of \p Number that do not fit.
  constexpr uint64_t place(uint64_t Number) const {
    return (Number & largest()) << Shift;
  }

  unsigned Shift;
  unsigned Width;
};

class Header {
public:
  static constexpr BitField FormField{0, STILL_HEADER_FORM_BITS};
  static constexpr BitField WordsField{STILL_HEADER_WORDS_SHIFT,
                                       STILL_HEADER_WORDS_BITS};
  static constexpr BitField RefsField{STILL_HEADER_REFS_SHIFT,
                                      STILL_HEADER_REFS_BITS};
  /// Holds those bits of a layout's address, whose others are zero.
  static constexpr BitField LayoutField{STILL_HEADER_WORDS_SHIFT,
                                        STILL_HEADER_RUNTIME_SHIFT -
                                            STILL_HEADER_WORDS_SHIFT};
  static constexpr BitField TagField{STILL_HEADER_TAG_SHIFT,
                                     STILL_HEADER_TAG_BITS};
  static_assert(uint64_t{1} << WordsField.Shift == WordBytes,
                "adding an object's bytes to a header must set its words");

  /// The most fields that one mask describes.
  static constexpr unsigned MaskFields = RefsField.Width;

  /// The runtime's bits, which are clear in a new object. Any thread may set
  /// one, atomically.
  enum Flag : uint64_t {
    /// The program has seen an identity hash made from the present address.
    Hashed = uint64_t{1} << STILL_HEADER_RUNTIME_SHIFT,
    /// The object has moved since, and keeps that hash in a word at its end.
    HashStored = Hashed << 1,
    /// The shape calls the fields raw data, but they are not. In the prefix
    /// form
    /// they are an ephemeron's, and in the mask form they are all ambiguous.
    Special = Hashed << 2,
    /// An ephemeron waits for the present trace to reach this object.
    AwaitedKey = Hashed << 3,
    /// The present trace may not move this object. No header has it afterwards.
    Stays = uint64_t{1} << STILL_HEADER_FORM_BITS,
    AnyFlag = Hashed | HashStored | Special | AwaitedKey | Stays,
  };

  constexpr explicit Header(uint64_t Bits) : Bits(Bits) {}

  /// Heads an object whose first \p Refs fields are references. \p Words counts
  /// the header, and is zero for a large object or one outside the heap.
  static constexpr Header prefix(uint64_t Tag, uint64_t Refs, uint64_t Words) {
    return Header(STILL_FORM_PREFIX | WordsField.place(Words) |
                  RefsField.place(Refs) | TagField.place(Tag));
  }
  /// Heads an object whose field I is a reference if bit I of \p Mask is set.
  static constexpr Header masked(uint64_t Tag, uint64_t Mask, uint64_t Words) {
    return Header(STILL_FORM_MASK | WordsField.place(Words) |
                  RefsField.place(Mask) | TagField.place(Tag));
  }
  /// Heads an object of the StillLayout at \p LayoutAddress. A compiler passes
  /// zero, and adds the address to the result.
  static constexpr Header described(uint64_t Tag, uint64_t LayoutAddress) {
    return Header((LayoutAddress + STILL_FORM_LAYOUT) | TagField.place(Tag));
  }
  /// Heads an object of no fields, which pads another to its alignment.
  static constexpr Header filler() { return prefix(0, 0, HeaderWords); }

  constexpr bool operator==(const Header &) const = default;

  constexpr uint64_t bits() const { return Bits; }
  constexpr uint64_t tag() const { return TagField.extract(Bits); }
  constexpr StillHeaderForm form() const {
    return static_cast<StillHeaderForm>(FormField.extract(Bits));
  }

  constexpr bool has(Flag Wanted) const { return (Bits & Wanted) != 0; }
  constexpr Header with(Flag Added) const { return Header(Bits | Added); }
  constexpr Header without(Flag Removed) const {
    return Header(Bits & ~uint64_t{Removed});
  }

  /// Whether the bits are the address of the header of the object's copy.
  constexpr bool isForwarded() const { return form() == STILL_FORM_FORWARDED; }

  constexpr bool isEphemeron() const {
    return has(Special) && form() == STILL_FORM_PREFIX;
  }
  constexpr bool isUntyped() const {
    return has(Special) && form() == STILL_FORM_MASK;
  }

  constexpr bool hasLayout() const { return form() == STILL_FORM_LAYOUT; }
  const StillLayout &layout() const {
    return *reinterpret_cast<const StillLayout *>(
        Bits & LayoutField.place(~uint64_t{0}));
  }

  /// The size, header included, in the prefix and mask forms.
  constexpr uint64_t words() const { return WordsField.extract(Bits); }
  /// The count of the prefix form, or the mask of the mask form.
  constexpr uint64_t refs() const { return RefsField.extract(Bits); }
  /// Either of those forms as a mask. A count must not exceed MaskFields.
  constexpr uint64_t mask() const {
    return Bits & (STILL_FORM_PREFIX ^ STILL_FORM_MASK)
               ? (uint64_t{1} << refs()) - 1
               : refs();
  }

  /// What still_ref_count returns. It is zero for an object that was made from
  /// a layout, whichever of the two other forms its allocator chose.
  constexpr uint64_t refCount() const {
    return form() == STILL_FORM_PREFIX ? refs() : 0;
  }

private:
  uint64_t Bits;
};

static_assert(Header::filler().bits() == STILL_FILLER_HEADER);

} // namespace stillpoint::contract

#endif
