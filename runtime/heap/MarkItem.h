// A piece of the marker's work, which the copier can make too.
#ifndef STILLPOINT_RUNTIME_HEAP_MARKITEM_H
#define STILLPOINT_RUNTIME_HEAP_MARKITEM_H

#include "heap/Block.h"

#include <vector>

namespace stillpoint::gc {

/// The address of a word, with a Kind in its low bits.
class MarkItem {
public:
  enum Kind : Word {
    /// The word is in a small object, as a reference slot has promised.
    Promised = 0,
    /// The word may be in any old object, or in none.
    Unchecked = 1,
    /// A chunk of a large object begins at the word.
    Chunk = 2,
    /// The word begins a chunk that has been written since it may have been
    /// scanned.
    Rewritten = 3,
  };

  constexpr MarkItem() = default;
  MarkItem(Place Inside, Kind What) : Bits(Inside.Address | What) {}

  /// The work of keeping the old object that a reference slot says is at
  /// \p Address, in a block of \p Where.
  static MarkItem ofReferent(Word Address, BlockKind Where) {
    // A fixed object may be newer than the last pause, and so be in no bitmap.
    const bool IsSmall = Where != BlockKind::Large && Where != BlockKind::Fixed;
    return {owningWord(Address), IsSmall ? Promised : Unchecked};
  }

  explicit operator bool() const { return Bits != 0; }
  Kind kind() const { return static_cast<Kind>(Bits % WordBytes); }
  Word *word() const { return wordAt(Bits - kind()); }
  /// For a promised item this is the word's address, and costs no masking.
  Word bits() const { return Bits; }

private:
  Word Bits = 0;
};

/// The most items that the marker accepts in one packet.
inline constexpr size_t MarkPacketItems = 1024;
using MarkPacket = OwnVector<MarkItem>;

} // namespace stillpoint::gc

#endif
