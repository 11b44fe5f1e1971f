// From any address to the object that owns it. For the collector alone.
//
// Allocation records nothing for this. A block's headers are listed when an
// address in it is first looked up, which must be before any is forwarded.
#ifndef STILLPOINT_RUNTIME_HEAP_LOOKUP_H
#define STILLPOINT_RUNTIME_HEAP_LOOKUP_H

#include "heap/Heap.h"

namespace stillpoint::heap {

/// Makes the Starts bitmap right for a block. Workers may race to.
void parseBlock(size_t Index);

inline void ensureParsed(size_t Index) {
  if (theHeap().block(Index).Starts.load(std::memory_order_acquire) !=
      Block::Parse::Done) [[unlikely]]
    parseBlock(Index);
}

/// Keeps it right when the objects that fill [Begin, End) join a block.
void parseNewObjects(const Word *Begin, const Word *End);

/// For hot loops, which mostly stay in one block for a while.
class HeaderFinder {
public:
  /// Whether \p Inside, in a block of small objects, is a header.
  [[gnu::always_inline]] bool contains(const Word *Inside) {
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

/// A large object's header is its first block's second word, so that its start
/// is aligned for anything.
inline Word *largeObjectAt(size_t Head) { return theHeap().start(Head) + 1; }

/// The large object in whose blocks \p Inside lies.
inline Word *largeObjectAround(const void *Inside) {
  return largeObjectAt(theHeap().blockOf(Inside).Head);
}

/// The object that has the word \p Inside, or null. Any address will do.
Word *findObjectAround(const Word *Inside);

/// The object that a reference to \p Address refers to, or null.
inline Word *findObject(Word Address) {
  return findObjectAround(owningWord(Address));
}

/// The same for a word from a reference slot, which may promise a start.
inline Word *findReferent(Word Value) {
  const Heap &H = theHeap();
  Word Address = H.Values.address(Value);
  if (!H.Values.startsOnly())
    return findObject(Address);
  return H.kinds().ofReferent(Address) == BlockKind::Free ? nullptr
                                                          : owningWord(Address);
}

/// Calls \p Found with what \p Value may refer to, in the program's encoding or
/// as a plain address.
template <typename Function> void findAmbiguous(Word Value, Function Found) {
  if (Word *Object = findObject(Value))
    Found(Object);
  if (Word Address = theHeap().Values.address(Value); Address != Value)
    if (Word *Object = findObject(Address))
      Found(Object);
}

/// The header and fields of any object, static ones included.
inline size_t objectWords(const Word *Object) {
  size_t Words = declaredWords(Object, Header::of(Object));
  return Words != 0 ? Words : theHeap().blockOf(Object).Words;
}

/// Whether the present major cycle has marked an old object.
inline bool isMarked(const Word *Object) {
  const Heap &H = theHeap();
  return H.kinds().at(Object) == BlockKind::Large
             ? H.blockOf(Object).Reached.load(std::memory_order_relaxed)
             : H.Marks.test(bitOf(Object));
}

/// Whether \p Value, which is not young, refers to an object with no mark.
inline bool isUnmarked(Word Value) {
  const Word *Object = findReferent(Value);
  return Object && !isMarked(Object);
}

/// The identity hash of an object that has not moved since it was asked for.
uint64_t hashOfPlace(const Word *Object);

} // namespace stillpoint::heap

#endif
