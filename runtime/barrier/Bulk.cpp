// Copies and fills, with their barrier.
//
// Most are logged whole, for the next pause to look through. One so long that
// it would lengthen that pause is looked through here instead, a piece at a
// time, and only the pieces that concern a pause are logged.
#include "barrier/Barrier.h"
#include "barrier/WriteLog.h"
#include "heap/Lookup.h"

#include <stillpoint/native.h>

using namespace stillpoint;
using namespace stillpoint::gc;

namespace {

using Piece = std::array<Word, 64>;

bool isTooLongToLog(const void *To, size_t Bytes) {
  return Bytes > BlockBytes && addressOf(To) % WordBytes == 0 &&
         Bytes / WordBytes / RangeWordsPerSlot >= heaviestLog() &&
         theHeap().kinds().at(To) == BlockKind::Large &&
         mayHoldReferences(largeObjectAround(To).header());
}

/// Raw bits that point to a free block count, since it may become young.
bool mayReferToMovers(const Piece &Words) {
  const KindMap Kinds = theHeap().kinds();
  const Word AddressMask = theHeap().Values.addressMask();
  return std::ranges::any_of(Words, [&](Word Bits) {
    const BlockKind Kind = Kinds.ofReferent(Bits & AddressMask);
    return Kind == BlockKind::Free ? Kinds.covers(Bits & AddressMask)
                                   : isRemembered(Kind);
  });
}

// Each word is stored whole, since the marker may be reading it.
void storeUnlogged(Slot To, const Piece &Words) {
  for (Word Bits : Words) {
    if (isMarking())
      if (const Value Before = To.loadRacing(); !Before.isNull())
        keepInSnapshot(Before);
    To.storeShared(Value(Bits));
    To = To + 1;
  }
}

/// Calls Fetch(Piece &, size_t Offset, size_t Bytes) for what to write.
template <typename Function>
[[gnu::noinline]] void writeInPieces(void *To, size_t Bytes, bool Backwards,
                                     Function Fetch) {
  RuntimeScope Running;
  const NoSafepointScope NoSafepoint;
  const size_t Last = (Bytes - 1) / sizeof(Piece);
  Piece Words{};
  for (size_t I = 0; I <= Last; ++I) {
    const size_t Index = Backwards ? Last - I : I;
    const size_t Offset = Index * sizeof(Piece);
    const size_t Count = std::min(sizeof(Piece), Bytes - Offset);
    Word *Target = wordAt(addressOf(To) + Offset);
    Fetch(Words, Offset, Count);
    // At either end, a union's tag may be written without its payload.
    if (Index == 0 || Index == Last || mayReferToMovers(Words)) {
      still_log_range(Target, Count);
      std::memcpy(Target, Words.data(), Count);
    } else {
      storeUnlogged(Slot(Target), Words);
    }
  }
}

} // namespace

void still_move_range(void *To, const void *From, uint64_t Bytes) {
  if (isTooLongToLog(To, Bytes)) [[unlikely]] {
    writeInPieces(To, Bytes, addressOf(To) > addressOf(From),
                  [&](Piece &Words, size_t Offset, size_t Count) {
                    std::memcpy(Words.data(),
                                static_cast<const char *>(From) + Offset,
                                Count);
                  });
    return;
  }
  still_log_range(To, Bytes);
  std::memmove(To, From, Bytes);
}

void still_fill_range(void *To, int Byte, uint64_t Bytes) {
  if (isTooLongToLog(To, Bytes)) [[unlikely]] {
    writeInPieces(To, Bytes, /*Backwards=*/false,
                  [&](Piece &Words, size_t /*Offset*/, size_t Count) {
                    std::memset(Words.data(), Byte, Count);
                  });
    return;
  }
  still_log_range(To, Bytes);
  std::memset(To, Byte, Bytes);
}

void still_copy(void *To, const void *From, uint64_t Bytes) {
  RuntimeScope Running;
  still_move_range(To, From, Bytes);
}
