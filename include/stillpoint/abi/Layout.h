// What a StillLayout means: how large its objects are, and where their
// references lie. This file depends on neither LLVM nor the runtime.
//
// A place is an integer. Collectors pass addresses. A compiler passes zero, and
// gets offsets back.
#ifndef STILLPOINT_ABI_LAYOUT_H
#define STILLPOINT_ABI_LAYOUT_H

#include <stillpoint/abi/Header.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

namespace stillpoint::contract {

/// Ambiguous words count.
constexpr bool mayHoldReferences(const StillLayout &Layout) {
  return Layout.ref_count != 0 || Layout.case_count != 0 ||
         (Layout.element && mayHoldReferences(*Layout.element));
}

constexpr bool hasUnions(const StillLayout &Layout) {
  return Layout.case_count != 0 ||
         (Layout.element && Layout.element->case_count != 0);
}

constexpr bool hasAmbiguousWords(const StillLayout &Layout) {
  return (Layout.flags &
          (STILL_LAYOUT_AMBIGUOUS | STILL_LAYOUT_HOLDS_AMBIGUOUS)) != 0;
}

constexpr bool needsAlignment(const StillLayout &Layout) {
  return (Layout.flags & STILL_LAYOUT_ALIGN_16) != 0;
}

/// The bytes in the fields of an object with \p Count elements, before they are
/// rounded up to words. A layout with no tail ignores the count.
constexpr uint64_t fieldBytes(const StillLayout &Layout, uint64_t Count) {
  return Layout.size + (Layout.element ? Count * Layout.element->size : 0);
}

/// The same for a count that may be absurd, and then there is no answer.
constexpr std::optional<uint64_t> checkedFieldBytes(const StillLayout &Layout,
                                                    uint64_t Count) {
  uint64_t Bytes = 0;
  if ((Layout.element &&
       __builtin_mul_overflow(Count, Layout.element->size, &Bytes)) ||
      __builtin_add_overflow(Bytes, Layout.size, &Bytes))
    return std::nullopt;
  return Bytes;
}

/// The mask for Header::masked, if that says all that the layout does.
constexpr std::optional<uint64_t> referenceMask(const StillLayout &Layout) {
  if (Layout.case_count != 0 || Layout.element || Layout.flags != 0)
    return std::nullopt;
  uint64_t Mask = 0;
  for (uint32_t Offset : std::span(Layout.refs, Layout.ref_count)) {
    if (Offset / WordBytes >= Header::MaskFields)
      return std::nullopt;
    Mask |= uint64_t{1} << (Offset / WordBytes);
  }
  return Mask;
}

/// The length of the tail of the object that starts at \p Start.
inline uint64_t elementCount(const StillLayout &Layout, uint64_t Start) {
  uint64_t Count = 0;
  if (Layout.element)
    std::memcpy(&Count, reinterpret_cast<void *>(Start + Layout.count_offset),
                sizeof(Count));
  return Count;
}

inline void setElementCount(const StillLayout &Layout, uint64_t Start,
                            uint64_t Count) {
  if (Layout.element)
    std::memcpy(reinterpret_cast<void *>(Start + Layout.count_offset), &Count,
                sizeof(Count));
}

/// Selects the arms of a union by the tag that is in memory now.
struct PresentArms {
  /// A concurrent marker may read the tag while the program writes it.
  [[gnu::no_sanitize("thread")]] static bool selects(const StillCase &Case,
                                                     uint64_t Place) {
    const auto *Bytes =
        reinterpret_cast<const volatile uint8_t *>(Place + Case.tag_offset);
    uint64_t Tag = 0; // Every target is little-endian.
    for (uint32_t I = Case.tag_bytes; I-- != 0;)
      Tag = Tag << 8 | Bytes[I];
    return Case.first <= Tag && Tag <= Case.last;
  }
};

/// Selects every arm, and reads no memory.
struct AllArms {
  static constexpr bool selects(const StillCase & /*Case*/,
                                uint64_t /*Place*/) {
    return true;
  }
};

/// The two kinds of word that a layout lists.
enum class Listed : uint8_t { References, AmbiguousWords };

/// The places from Begin up to End.
struct Places {
  uint64_t Begin = 0;
  uint64_t End = UINT64_MAX;
};

namespace detail {

template <Listed Wanted, typename Arms, typename Visitor>
constexpr void walkArms(const StillLayout &Layout, uint64_t Place,
                        Visitor &Visit, Places Within);

template <Listed Wanted, typename Arms, typename Visitor>
[[gnu::always_inline]] constexpr void
walk(const StillLayout &Layout, uint64_t Place, Visitor &Visit, Places Within) {
  if (((Layout.flags & STILL_LAYOUT_AMBIGUOUS) != 0) ==
      (Wanted == Listed::AmbiguousWords))
    for (uint32_t Offset : std::span(Layout.refs, Layout.ref_count))
      Visit(Place + Offset);
  if (Layout.case_count != 0) [[unlikely]]
    walkArms<Wanted, Arms>(Layout, Place, Visit, Within);
}

template <Listed Wanted, typename Arms, typename Visitor>
[[gnu::noinline]] constexpr void walkArms(const StillLayout &Layout,
                                          uint64_t Place, Visitor &Visit,
                                          Places Within) {
  for (const StillCase &Case : std::span(Layout.cases, Layout.case_count)) {
    // An arm with no references needs no layout.
    if (!Case.layout)
      continue;
    const uint64_t Arm = Place + Case.offset;
    // A case that every tag selects is a stretch of a long member. A scan of
    // the object in slices must not walk all of that for each slice.
    if (Case.tag_bytes != 1 || Case.first != 0 || Case.last != UINT8_MAX) {
      if (Arms::selects(Case, Place))
        walk<Wanted, Arms>(*Case.layout, Arm, Visit, {});
    } else if (Arm < Within.End && Within.Begin <= Arm + Case.layout->size) {
      walk<Wanted, Arms>(*Case.layout, Arm, Visit, Within);
    }
  }
}

} // namespace detail

/// Calls \p Visit with the place of each reference of the value at \p Place,
/// but for those of its tail. Two arms of a union may name the same place.
/// Places that are not \p Within may be left out.
template <typename Arms = PresentArms, typename Visitor>
[[gnu::always_inline]] constexpr void
forEachReference(const StillLayout &Layout, uint64_t Place, Visitor &&Visit,
                 Places Within = {}) {
  detail::walk<Listed::References, Arms>(Layout, Place, Visit, Within);
}

/// The same for \p Count values in a row, as a global or a stack object has.
template <typename Arms = PresentArms, typename Visitor>
constexpr void forEachReferenceOfArray(const StillLayout &Layout,
                                       uint64_t Place, uint64_t Count,
                                       Visitor &&Visit) {
  for (; Count != 0; --Count, Place += Layout.size)
    forEachReference<Arms>(Layout, Place, Visit);
}

/// Calls \p Visit with the place of each ambiguous word of \p Count values in a
/// row, but for those of a tail.
template <typename Arms = PresentArms, typename Visitor>
constexpr void forEachAmbiguousWord(const StillLayout &Layout, uint64_t Place,
                                    uint64_t Count, Visitor &&Visit,
                                    Places Within = {}) {
  if (hasAmbiguousWords(Layout))
    for (; Count != 0; --Count, Place += Layout.size)
      detail::walk<Listed::AmbiguousWords, Arms>(Layout, Place, Visit, Within);
}

/// Calls \p Visit with the layout and place of each part of an object that
/// overlaps \p Within: the fixed part, and then each of its \p Count elements,
/// unless those hold no references.
template <typename Visitor>
constexpr void forEachPart(const StillLayout &Layout, uint64_t Start,
                           uint64_t Count, Places Within, Visitor Visit) {
  const uint64_t Tail = Start + Layout.size;
  if (Within.Begin < Tail)
    Visit(Layout, Start);
  const StillLayout *Element = Layout.element;
  if (!Element || !mayHoldReferences(*Element))
    return;
  const uint64_t End = std::min(Within.End, Tail + (Count * Element->size));
  const uint64_t Skipped =
      Within.Begin > Tail ? (Within.Begin - Tail) / Element->size : 0;
  for (uint64_t At = Tail + (Skipped * Element->size); At < End;
       At += Element->size)
    Visit(*Element, At);
}

} // namespace stillpoint::contract

#endif
