// An object's size and reference slots, from its header. Knows no heap.
#ifndef STILLPOINT_RUNTIME_HEAP_OBJECT_H
#define STILLPOINT_RUNTIME_HEAP_OBJECT_H

#include "base/Assert.h"
#include "heap/Words.h"

#include <stillpoint/abi/Layout.h>

#include <algorithm>
#include <bit>

namespace stillpoint::gc {

using contract::Places;

inline Places placesOf(SlotRange Slots) {
  return {addressOf(Slots.Begin), addressOf(Slots.End)};
}

/// Whether words() and mask() say all that there is to say of a small object.
/// The tracing loops deal with such objects themselves.
inline bool isSimple(Header H) {
  static_assert(
      (STILL_FORM_PREFIX & STILL_FORM_MASK) != 0 &&
      ((STILL_FORM_LAYOUT | STILL_FORM_FORWARDED) & STILL_FORM_MASK) == 0);
  return (H.bits() & (Header::AnyFlag | Word{STILL_FORM_MASK})) ==
             STILL_FORM_MASK &&
         H.words() <= HeaderWords + Header::MaskFields;
}

/// Calls \p Visit with the index of each reference field of a simple object. It
/// branches on each bit: once those are predicted, the loads of the fields need
/// not wait for the header.
template <typename Visitor>
[[gnu::always_inline]] inline void forEachSimpleField(Header H, Visitor Visit) {
  STILL_ASSERT(isSimple(H), "only a simple object has a mask");
  size_t Index = 0;
  for (Word Left = H.mask(); Left != 0; Left >>= 1, ++Index)
    if (Left & 1)
      Visit(Index);
}

inline bool mayHoldReferences(Header H) {
  return H.hasLayout() ? contract::mayHoldReferences(H.layout())
                       : H.refs() != 0;
}
inline bool hasAmbiguousWords(Header H) {
  return H.hasLayout() ? contract::hasAmbiguousWords(H.layout())
                       : H.isUntyped();
}
/// Whether a store into the object can ever concern the collector.
inline bool mayHoldAddresses(Header H) {
  return mayHoldReferences(H) || H.has(Header::Special);
}
inline bool hasUnions(Header H) {
  return H.hasLayout() && contract::hasUnions(H.layout());
}
inline bool needsAlignment(Header H) {
  return H.hasLayout() ? contract::needsAlignment(H.layout()) : H.isUntyped();
}

/// An ephemeron's header calls its two fields raw data, so that forEachSlot
/// passes them by.
inline Slot keyOf(Object Ephemeron) { return Ephemeron.field(0); }
inline Slot valueOf(Object Ephemeron) { return Ephemeron.field(1); }
inline SlotRange keyAndValueOf(Object Ephemeron) {
  return SlotRange::counted(keyOf(Ephemeron), 2);
}

inline bool isAligned(Object Obj) { return Obj.start() % (2 * WordBytes) == 0; }

/// Of \p Words + 1 words at \p Space, one becomes a filler so that the object
/// in the rest starts at a multiple of 16.
inline Object alignObject(Word *Space, size_t Words) {
  const bool FitsFirst = isAligned(Object::headedAt(Space));
  Space[FitsFirst ? Words : 0] = Header::filler().bits();
  return Object::headedAt(FitsFirst ? Space : Space + 1);
}

/// The header and fields. Zero for a large object that has no layout.
inline size_t declaredWords(Object Obj, Header H) {
  STILL_ASSERT(!H.isForwarded(), "a forwarded header tells no size");
  if (!H.hasLayout())
    return H.words();
  const StillLayout &Layout = H.layout();
  return HeaderWords +
         wordsFor(contract::fieldBytes(
             Layout, contract::elementCount(Layout, Obj.start())));
}

/// All that a small object takes up.
inline size_t occupiedWords(Object Obj, Header H) {
  return declaredWords(Obj, H) + (H.has(Header::HashStored) ? 1 : 0);
}

/// Where an object with Header::HashStored keeps its identity hash.
inline Word &storedHash(Object Obj, Header H) {
  return Obj.storage()[declaredWords(Obj, H)];
}

/// Calls \p Visit with the layout and address of each part of a described
/// object that overlaps \p Within.
template <typename Visitor>
void forEachPart(Object Obj, const StillLayout &Layout, Places Within,
                 Visitor Visit) {
  contract::forEachPart(Layout, Obj.start(),
                        contract::elementCount(Layout, Obj.start()), Within,
                        Visit);
}

/// Calls \p Visit with every reference slot that is \p Within, and perhaps with
/// others of the object.
template <typename Visitor>
void forEachSlot(Object Obj, Header H, Visitor Visit, Places Within = {}) {
  STILL_ASSERT(!H.isForwarded(), "a forwarded header tells no shape");
  if (H.hasLayout()) {
    auto VisitAt = [&](Word Address) __attribute__((always_inline)) {
      Visit(Slot::at(Address));
    };
    forEachPart(Obj, H.layout(), Within,
                [&](const StillLayout &Layout, Word Part) {
                  contract::forEachReference(Layout, Part, VisitAt, Within);
                });
  } else if (H.form() == STILL_FORM_MASK) {
    for (Word Left = H.refs(); Left != 0; Left &= Left - 1)
      Visit(Obj.field(std::countr_zero(Left)));
  } else {
    const Word End = std::min<Word>(Within.End, addressOf(Obj.field(H.refs())));
    for (Word At = std::max<Word>(Within.Begin, Obj.start()); At < End;
         At += WordBytes)
      Visit(Slot::at(At));
  }
}

} // namespace stillpoint::gc

#endif
