// From any address to the object that owns it. Only a minor collection finds
// small young objects this way; see Landmarks.h for other times.
//
// Allocation records nothing for this. A block's headers are listed when an
// address in it is first looked up, which must be before any is forwarded.
#ifndef STILLPOINT_RUNTIME_HEAP_LOOKUP_H
#define STILLPOINT_RUNTIME_HEAP_LOOKUP_H

#include "base/HeapRange.h"
#include "heap/Heap.h"
#include "heap/Object.h"

namespace stillpoint::gc {

/// Follows the last young object in a hole that is not full.
inline constexpr Header EndOfHole{0};

/// Makes the Starts bitmap right for a block. Workers may race to.
void parseBlock(BlockIndex Index);

inline void ensureParsed(BlockIndex Index) {
  if (theHeap().block(Index).Starts.load(std::memory_order_acquire) !=
      Block::Parse::Done) [[unlikely]]
    parseBlock(Index);
}

/// Whether the old object around \p Inside may have a union.
inline bool mayHaveUnions(Place Inside) {
  const Block &B = theHeap().headOf(Inside);
  if (B.IsUnsurveyed)
    ensureParsed(B.Head);
  return loadRelaxed(&B.HasUnions);
}

/// Keeps it right when the objects that fill [Begin, End) join a block.
void parseNewObjects(const Word *Begin, const Word *End);

/// For hot loops, which mostly stay in one block for a while.
class HeaderFinder {
public:
  /// Whether \p Inside, in a block of small objects, is a header.
  [[gnu::always_inline]] bool contains(Place Inside) {
    if (addressOf(Inside) / BlockBytes != ParsedBlock) {
      ensureParsed(theHeap().indexOf(Inside));
      ParsedBlock = addressOf(Inside) / BlockBytes;
    }
    return Starts.test(bitOf(Inside));
  }

private:
  const Bitmap Starts = theHeap().Starts;
  Word ParsedBlock = 0;
};

inline Object largeObjectAt(BlockIndex Head) {
  return Object::headedAt(theHeap().start(Head) + LargePaddingWords);
}

/// The large object in whose blocks \p Inside lies.
inline Object largeObjectAround(Place Inside) {
  return largeObjectAt(theHeap().blockOf(Inside).Head);
}

/// The object that has the word \p Inside, or null. Any address will do.
Object findObjectAround(Place Inside);

/// The object that a reference to \p Address refers to, or null.
inline Object findObject(Word Address) {
  return findObjectAround(owningWord(Address));
}

/// The same for a word from a reference slot, which may promise a start.
inline Object findReferent(Value Held) {
  const Heap &H = theHeap();
  const Word Address = H.Values.address(Held);
  if (!H.Values.startsOnly())
    return findObject(Address);
  return H.kinds().ofReferent(Address) == BlockKind::Free
             ? Object()
             : Object::headedAt(owningWord(Address));
}

/// The object that \p Bits may refer to, in the program's encoding or as a
/// plain address.
inline Object findAmbiguous(Word Bits) {
  return findObject(theHeap().Values.ambiguousAddress(Bits));
}

/// Whether the word \p Inside, in a block of \p Kind, is no old object's, and
/// belongs to the nursery.
inline bool isInNursery(Place Inside, BlockKind Kind) {
  return isYoung(Kind) ||
         (Kind == BlockKind::Mixed && !theHeap().Occupied.test(bitOf(Inside)));
}
inline bool isInNursery(Place Inside) {
  return isInNursery(Inside, theHeap().kinds().at(Inside));
}

/// Whether the present trace moves the object that has the word \p Inside,
/// unless it is pinned.
inline bool isMovable(Place Inside, BlockKind Kind) {
  return isMoving(Kind) ||
         (Kind == BlockKind::Mixed && isInNursery(Inside, Kind));
}

/// The header and fields of any object, static ones included.
inline size_t objectWords(Object Obj) {
  size_t Words = declaredWords(Obj, Obj.header());
  return Words != 0 ? Words : theHeap().blockOf(Obj).Words;
}

inline SlotRange fieldsOf(Object Obj) {
  return SlotRange::counted(Obj.field(0), objectWords(Obj) - HeaderWords);
}

/// Calls \p Visit with each ambiguous word of an object that is \p Within, and
/// perhaps with others.
template <typename Visitor>
void forEachAmbiguousWord(Object Obj, Header H, Visitor Visit,
                          Places Within = {}) {
  if (H.isUntyped()) {
    const size_t Words =
        H.words() != 0 ? H.words() : theHeap().blockOf(Obj).Words;
    forEachHeapAddress(
        std::max<Word>(Within.Begin, Obj.start()),
        std::min<Word>(Within.End, addressOf(Obj.storage() + Words)),
        [&](Word /*At*/, Word Bits) { Visit(Bits); });
  } else if (hasAmbiguousWords(H)) {
    // A union's tag may be changing, and a stale word does no harm here.
    forEachPart(Obj, H.layout(), Within,
                [&](const StillLayout &Layout, Word Part) {
                  contract::forEachAmbiguousWord<contract::AllArms>(
                      Layout, Part, 1,
                      [&](Word At) { Visit(loadRacing(wordAt(At))); }, Within);
                });
  }
}

/// Whether the present major cycle has marked an old object.
inline bool isMarked(Object Obj) {
  const Heap &H = theHeap();
  STILL_ASSERT(isOld(H.kinds().at(Obj)), "only an old object has a mark");
  return H.kinds().at(Obj) == BlockKind::Large
             ? H.blockOf(Obj).Reached.load(std::memory_order_relaxed)
             : H.Marks.test(bitOf(Obj));
}

/// Whether \p Held, which is not young, refers to an object with no mark.
inline bool isUnmarked(Value Held) {
  const Object Obj = findReferent(Held);
  return Obj && !isMarked(Obj);
}

/// The identity hash of an object that has not moved since it was asked for.
uint64_t hashOfPlace(Object Obj);

} // namespace stillpoint::gc

#endif
