// An object's header, size and reference slots. Knows no heap.
//
// An object is named by the address of its header, one word below its start.
#ifndef STILLPOINT_RUNTIME_HEAP_OBJECT_H
#define STILLPOINT_RUNTIME_HEAP_OBJECT_H

#include <stillpoint/contract.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace stillpoint::heap {

using Word = uintptr_t;
inline constexpr size_t WordBytes = sizeof(Word);

inline Word addressOf(const void *Pointer) {
  return reinterpret_cast<Word>(Pointer);
}
inline Word *wordAt(Word Address) { return reinterpret_cast<Word *>(Address); }
inline Word *objectStartingAt(void *Start) {
  return static_cast<Word *>(Start) - 1;
}
constexpr size_t wordsFor(size_t Bytes) {
  return (Bytes + WordBytes - 1) / WordBytes;
}

/// The word that decides which object \p Address belongs to. An object owns one
/// past its end, which is also where the next one's header is.
inline Word *owningWord(Word Address) {
  return wordAt((Address - 1) & ~(WordBytes - 1));
}

/// For words that threads share with no ordering of their own.
template <typename T> T loadRelaxed(const T *Address) {
  T Value;
  __atomic_load(Address, &Value, __ATOMIC_RELAXED);
  return Value;
}
template <typename T>
void storeRelaxed(T *Address, std::type_identity_t<T> Value) {
  __atomic_store(Address, &Value, __ATOMIC_RELAXED);
}

/// For a word that the program may be writing, perhaps as raw bytes.
[[gnu::no_sanitize("thread")]] inline Word loadRacing(const Word *Address) {
  return *static_cast<const volatile Word *>(Address);
}

/// The most fields that one mask describes.
inline constexpr size_t MaskFields = STILL_HEADER_REFS_BITS;

/// The places of an ephemeron's two fields, counting its header.
inline constexpr size_t EphemeronKey = 1;
inline constexpr size_t EphemeronValue = 2;

class Header {
public:
  /// The runtime's bits. Any thread may set one, atomically.
  enum Flag : Word {
    /// Its identity hash, which comes from its present address, has been seen.
    Hashed = Word{1} << STILL_HEADER_RUNTIME_SHIFT,
    /// It has moved since, and keeps the hash in one more word at its end.
    HashStored = Hashed << 1,
    /// Its two fields are a key and a value, which its shape calls raw data.
    Ephemeron = Hashed << 2,
    /// An ephemeron waits for the present trace to reach it.
    AwaitedKey = Hashed << 3,
    AnyFlag = Hashed | HashStored | Ephemeron | AwaitedKey,
  };

  explicit Header(Word Bits) : Bits(Bits) {}
  static Header of(const Word *Object) { return Header(loadRelaxed(Object)); }

  /// \p Words is zero for a large object.
  static Header prefix(Word Tag, size_t Refs, size_t Words) {
    return Header(STILL_FORM_PREFIX | Words << STILL_HEADER_WORDS_SHIFT |
                  Refs << STILL_HEADER_REFS_SHIFT |
                  Tag << STILL_HEADER_TAG_SHIFT);
  }
  static Header described(Word Tag, const StillLayout &Layout) {
    return Header(STILL_FORM_LAYOUT | addressOf(&Layout) |
                  Tag << STILL_HEADER_TAG_SHIFT);
  }

  Word bits() const { return Bits; }
  bool has(Flag Wanted) const { return (Bits & Wanted) != 0; }
  Word tag() const { return Bits >> STILL_HEADER_TAG_SHIFT; }
  Word form() const { return field(0, STILL_HEADER_FORM_BITS); }

  /// A forwarded header is the address of the object's copy.
  bool isForwarded() const { return form() == STILL_FORM_FORWARDED; }
  Word *copy() const { return wordAt(Bits); }

  bool hasLayout() const { return form() == STILL_FORM_LAYOUT; }
  const StillLayout &layout() const {
    return *reinterpret_cast<const StillLayout *>(
        field(0, STILL_HEADER_RUNTIME_SHIFT) - STILL_FORM_LAYOUT);
  }

  /// These three are for the other two forms.
  size_t words() const {
    return field(STILL_HEADER_WORDS_SHIFT, STILL_HEADER_WORDS_BITS);
  }
  Word refs() const {
    return field(STILL_HEADER_REFS_SHIFT, STILL_HEADER_REFS_BITS);
  }
  /// Needs at most MaskFields references.
  Word mask() const {
    return Bits & (STILL_FORM_PREFIX ^ STILL_FORM_MASK)
               ? (Word{1} << refs()) - 1
               : refs();
  }

  /// Whether words() and mask() say all that there is to say of a small object.
  bool isSimple() const {
    return (Bits & (AnyFlag | Word{STILL_FORM_MASK})) == STILL_FORM_MASK &&
           words() <= MaskFields + 1;
  }

  /// Calls \p Visit with the place of each reference of a simple object. It
  /// branches on each bit: once those are predicted, the loads of the fields
  /// need not wait for the header.
  template <typename Visitor>
  [[gnu::always_inline]] void forEachSimpleField(Visitor Visit) const {
    size_t Field = 1;
    for (Word Left = mask(); Left != 0; Left >>= 1, ++Field)
      if (Left & 1)
        Visit(Field);
  }

private:
  Word field(unsigned Shift, unsigned Width) const {
    return Bits >> Shift & ((Word{1} << Width) - 1);
  }

  Word Bits;
};

inline bool mayHoldReferences(const StillLayout &Layout) {
  return Layout.ref_count != 0 || Layout.case_count != 0 ||
         (Layout.element && mayHoldReferences(*Layout.element));
}
inline bool mayHoldReferences(Header H) {
  return H.hasLayout() ? mayHoldReferences(H.layout()) : H.refs() != 0;
}
inline bool hasUnions(Header H) {
  return H.hasLayout() &&
         (H.layout().case_count != 0 ||
          (H.layout().element && H.layout().element->case_count != 0));
}
inline bool needsAlignment(Header H) {
  return H.hasLayout() && (H.layout().flags & STILL_LAYOUT_ALIGN_16);
}

/// Of \p Words + 1 words at \p Space, one becomes a filler so that the object
/// in the rest starts at a multiple of 16.
inline Word *alignObject(Word *Space, size_t Words) {
  bool Aligned = addressOf(Space + 1) % (2 * WordBytes) == 0;
  Space[Aligned ? Words : 0] = STILL_FILLER_HEADER;
  return Aligned ? Space : Space + 1;
}

inline uint64_t elementCount(const Word *Object, const StillLayout &Layout) {
  uint64_t Count = 0;
  if (Layout.element)
    std::memcpy(&Count,
                reinterpret_cast<const char *>(Object + 1) +
                    Layout.count_offset,
                sizeof(Count));
  return Count;
}

/// The header and fields. Zero for a large object that has no layout.
inline size_t declaredWords(const Word *Object, Header H) {
  if (!H.hasLayout())
    return H.words();
  const StillLayout &Layout = H.layout();
  uint64_t Tail =
      Layout.element ? elementCount(Object, Layout) * Layout.element->size : 0;
  return 1 + wordsFor(Layout.size + Tail);
}

/// All that a small object takes up.
inline size_t occupiedWords(const Word *Object, Header H) {
  return declaredWords(Object, H) + (H.has(Header::HashStored) ? 1 : 0);
}

/// The marker may read a tag while the program writes it.
[[gnu::no_sanitize("thread")]] inline bool caseApplies(const StillCase &Case,
                                                       Word Value) {
  const auto *Bytes =
      reinterpret_cast<const volatile uint8_t *>(Value + Case.tag_offset);
  uint64_t Tag = 0; // Every target is little-endian.
  for (uint32_t I = Case.tag_bytes; I-- != 0;)
    Tag = Tag << 8 | Bytes[I];
  return Case.first <= Tag && Tag <= Case.last;
}

template <typename Visitor>
void forEachSlotOfCases(Word Value, const StillLayout &Layout, Visitor &Visit);

/// Calls \p Visit with each reference slot of the \p Layout at \p Value, but
/// for those of its tail.
template <typename Visitor>
[[gnu::always_inline]] inline void
forEachSlotOfValue(Word Value, const StillLayout &Layout, Visitor &Visit) {
  for (uint32_t Offset : std::span(Layout.refs, Layout.ref_count))
    Visit(wordAt(Value + Offset));
  if (Layout.case_count != 0) [[unlikely]]
    forEachSlotOfCases(Value, Layout, Visit);
}

template <typename Visitor>
[[gnu::noinline]] void forEachSlotOfCases(Word Value, const StillLayout &Layout,
                                          Visitor &Visit) {
  for (const StillCase &Case : std::span(Layout.cases, Layout.case_count))
    if (Case.layout && caseApplies(Case, Value))
      forEachSlotOfValue(Value + Case.offset, *Case.layout, Visit);
}

/// A range of addresses.
struct Extent {
  Word Begin = 0;
  Word End = UINTPTR_MAX;
};

/// Calls \p Visit with the address and layout of each part of a described
/// object that overlaps \p Within: the fixed part, and each element.
template <typename Visitor>
void forEachPart(Word *Object, const StillLayout &Layout, Extent Within,
                 Visitor Visit) {
  const Word Start = addressOf(Object + 1);
  const Word Tail = Start + Layout.size;
  if (Within.Begin < Tail)
    Visit(Start, Layout);
  const StillLayout *Element = Layout.element;
  if (!Element || !mayHoldReferences(*Element))
    return;
  Word End = std::min<Word>(
      Within.End, Tail + (elementCount(Object, Layout) * Element->size));
  Word Skipped =
      Within.Begin > Tail ? (Within.Begin - Tail) / Element->size : 0;
  for (Word At = Tail + (Skipped * Element->size); At < End;
       At += Element->size)
    Visit(At, *Element);
}

/// Calls \p Visit with every reference slot that is \p Within, and perhaps with
/// others of the object.
template <typename Visitor>
void forEachSlot(Word *Object, Header H, Visitor Visit, Extent Within = {}) {
  Word *Fields = Object + 1;
  if (H.hasLayout()) {
    forEachPart(Object, H.layout(), Within,
                [&](Word Part, const StillLayout &Layout) {
                  forEachSlotOfValue(Part, Layout, Visit);
                });
  } else if (H.form() == STILL_FORM_MASK) {
    for (Word Left = H.refs(); Left != 0; Left &= Left - 1)
      Visit(Fields + std::countr_zero(Left));
  } else {
    Word End = std::min(Within.End, addressOf(Fields + H.refs()));
    for (Word At = std::max(Within.Begin, addressOf(Fields)); At < End;
         At += WordBytes)
      Visit(wordAt(At));
  }
}

} // namespace stillpoint::heap

#endif
