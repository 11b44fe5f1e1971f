// The barrier for memory outside the heap, and the freeing of such memory.
// roots/CardScan.h tells how collections read the cards.
#include "barrier/Barrier.h"
#include "barrier/WriteLog.h"
#include "base/CardTable.h"
#include "base/os/ProgramMemory.h"
#include "modules/Modules.h"

#include <cstdlib>

using namespace stillpoint;
using namespace stillpoint::gc;

namespace {

/// A card costs a pause several times what this many slots do. But a weight
/// that high would have a table of a few MiB read again after every few
/// thousand stores.
constexpr size_t CardWeight = 4;

/// Takes part of one card, the rest of which is still in use.
void eraseAddresses(Word Begin, Word End) {
  if (Begin < End && CardTable::get().stateAt(Begin) & CardTable::Marked)
    forEachHeapAddress(Begin, End,
                       [](Word At, Word /*Bits*/) { *wordAt(At) = 0; });
}

} // namespace

void stillpoint::markCard(void *Address) {
  CardTable &Cards = CardTable::get();
  if (!Cards.mark(addressOf(Address)))
    return;
  addToLogWeight(CardWeight);
  // A pause finds out whether the store was to a root itself or beside it.
  if (!(Cards.stateAt(addressOf(Address)) & CardTable::HoldsRoots))
    makeFramesAmbiguous();
}

void still_before_delete(void *Block, uint64_t Bytes) {
  CardTable &Cards = CardTable::get();
  if (!Block || !Cards.isInUse())
    return;
  const Word Begin = addressOf(Block);
  const Word End = Begin + Bytes;
  const Word FirstWhole = std::min(End, cardOf(Begin + CardBytes - 1));
  eraseAddresses(Begin, FirstWhole);
  if (FirstWhole == End)
    return;
  Cards.forget(Begin, End);
  eraseAddresses(cardOf(End), End);
}

void still_before_free(void *Block) {
  if (Block && CardTable::get().isInUse())
    still_before_delete(Block, os::mallocSize(Block));
}

void *still_realloc(void *Block, uint64_t Bytes) {
  const CardTable &Cards = CardTable::get();
  const size_t Had = Block && Cards.isInUse() ? os::mallocSize(Block) : 0;
  if (Had == 0 || !Cards.anyMarked(addressOf(Block), addressOf(Block) + Had))
    return std::realloc(Block, Bytes);
  if (Bytes <= Had && (Bytes == 0 || Bytes >= Had / 2)) {
    still_before_delete(static_cast<char *>(Block) + Bytes, Had - Bytes);
    return Bytes == 0 ? std::realloc(Block, 0) : Block;
  }
  // Once realloc had moved the block it would be too late to erase the old one.
  // Each move copies, so a block that grows a little at a time gets room to
  // spare.
  void *Moved =
      Bytes > Had ? std::malloc(std::max(Bytes, Had / 2 * 3)) : nullptr;
  if (!Moved && !(Moved = std::malloc(Bytes)))
    return nullptr;
  still_move_range(Moved, Block, std::min(Had, Bytes));
  still_before_delete(Block, Had);
  std::free(Block);
  return Moved;
}
