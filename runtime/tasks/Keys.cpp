#include "tasks/Keys.h"

#include "heap/Lookup.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace stillpoint::tasks {
namespace {

using gc::Header;
using gc::Word;

/// A hash looks no further than this into a key.
constexpr unsigned MaxHashedDepth = 32;
constexpr size_t MaxHashedObjects = 4096;
/// After this many pairs a comparison remembers them, in case of a cycle.
constexpr size_t PairsBeforeRemembering = 4096;

/// A word of a key, and the heap object that it refers to, if any.
class KeyPart {
public:
  explicit KeyPart(Word Value) : Residue(Value) {
    if (!isInHeap(gc::wordAt(Value)))
      return;
    const Word Address = gc::theHeap().Values.address(gc::Value(Value));
    Object = gc::Object::headedAt(gc::owningWord(Address));
    Residue = Value - Address;
  }

  size_t fieldCount() const { return gc::fieldsOf(Object).size(); }
  Word field(size_t Index) const { return Object.field(Index).load().bits(); }
  Header header() const { return Object.header(); }

  template <typename Visitor> void forEachReference(Visitor Visit) const {
    gc::forEachSlot(Object, header(),
                    [&](gc::Slot Field) { Visit(Field - Object.field(0)); });
  }

  /// One type may be described in more than one way.
  std::vector<size_t> referenceFields() const {
    std::vector<size_t> Fields;
    forEachReference([&](size_t Index) { Fields.push_back(Index); });
    std::ranges::sort(Fields);
    return Fields;
  }

  gc::Object Object;
  /// The tag bits of a reference, or else the whole word.
  Word Residue;
};

uint64_t hashField(size_t Index, uint64_t Bits) {
  return scramble(Bits + scramble(Index + 1));
}

/// A sum over the fields, so their order does not matter, and a reference can
/// take back what it added as raw bits.
uint64_t hashPart(KeyPart Part, unsigned Depth, size_t Budget) {
  if (!Part.Object)
    return Part.Residue;
  uint64_t Sum = Part.Residue + Part.header().tag();
  if (Depth == MaxHashedDepth || Budget == 0)
    return Sum;
  for (size_t I = 0, End = Part.fieldCount(); I < End; ++I)
    Sum += hashField(I, Part.field(I));
  size_t Children = 0;
  Part.forEachReference(
      [&](size_t I) { Children += KeyPart(Part.field(I)).Object ? 1 : 0; });
  const size_t Share = (Budget - 1) / std::max<size_t>(Children, 1);
  Part.forEachReference([&](size_t I) {
    Sum += hashField(I, hashPart(KeyPart(Part.field(I)), Depth + 1, Share)) -
           hashField(I, Part.field(I));
  });
  return Sum;
}

/// Whether two objects are alike but for what they refer to.
bool haveSameSurface(const KeyPart &A, const KeyPart &B) {
  if (!A.Object || !B.Object || A.Residue != B.Residue ||
      A.header().tag() != B.header().tag() || A.fieldCount() != B.fieldCount())
    return false;
  if ((A.header().bits() ^ B.header().bits()) & ~Header::AnyFlag &&
      A.referenceFields() != B.referenceFields())
    return false;
  size_t Differences = 0;
  for (size_t I = 0, End = A.fieldCount(); I < End; ++I)
    Differences += A.field(I) != B.field(I);
  A.forEachReference(
      [&](size_t I) { Differences -= A.field(I) != B.field(I); });
  return Differences == 0;
}

} // namespace

uint64_t hashStructure(StillRef Key) {
  return hashPart(KeyPart(gc::addressOf(Key)), 0, MaxHashedObjects);
}

bool haveSameStructure(StillRef A, StillRef B) {
  using Pair = std::pair<Word, Word>;
  std::vector<Pair> Pending;
  std::set<Pair> Seen;
  Pair Next{gc::addressOf(A), gc::addressOf(B)};
  for (size_t Compared = 0;; ++Compared) {
    if (Next.first != Next.second &&
        (Compared < PairsBeforeRemembering || Seen.insert(Next).second)) {
      const KeyPart Left(Next.first), Right(Next.second);
      if (!haveSameSurface(Left, Right))
        return false;
      Left.forEachReference([&](size_t I) {
        if (Left.field(I) != Right.field(I))
          Pending.emplace_back(Left.field(I), Right.field(I));
      });
    }
    if (Pending.empty())
      return true;
    Next = Pending.back();
    Pending.pop_back();
  }
}

} // namespace stillpoint::tasks
