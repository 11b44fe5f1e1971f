#include "base/CardTable.h"

#include "base/os/System.h"

#include <algorithm>
#include <utility>

namespace stillpoint {
namespace {

constexpr auto Relaxed = std::memory_order_relaxed;

/// Pages that are zero, and cost nothing until they are touched.
void *mapTable(size_t Bytes) {
  os::ErrorGuard Errors;
  void *Memory = os::map(Bytes);
  if (!Memory)
    fatal("out of memory: cannot extend the table of cards");
  return Memory;
}

template <typename Node> Node &loadOrMake(std::atomic<Node *> &Link) {
  Node *Present = Link.load(std::memory_order_acquire);
  if (Present)
    return *Present;
  auto *Made = static_cast<Node *>(mapTable(sizeof(Node)));
  if (Link.compare_exchange_strong(Present, Made))
    return *Made;
  os::release(Made, sizeof(Node));
  return *Present;
}

} // namespace

CardTable &CardTable::get() {
  static auto *Only = new CardTable();
  return *Only;
}

CardTable::State &CardTable::findOrMake(uintptr_t Address) {
  Branch &Middle = loadOrMake(branchOf(Address));
  Leaf &States = loadOrMake(Middle[Address / LeafSpan % Middle.size()]);
  return States[Address / CardBytes % States.size()];
}

/// Calls \p Visit with each marked card that overlaps a range, for as long as
/// it returns true.
template <typename Visitor>
void CardTable::forEachMarked(uintptr_t Begin, uintptr_t End,
                              Visitor Visit) const {
  for (uintptr_t Card = cardOf(Begin); Card < End;) {
    const uintptr_t LeafEnd = std::min(End, (Card & -LeafSpan) + LeafSpan);
    if (const State *Next = find(Card))
      for (; Card < LeafEnd; Card += CardBytes, ++Next)
        if (Next->load(Relaxed) & Marked && !Visit(Card))
          return;
    Card = LeafEnd;
  }
}

bool CardTable::anyMarked(uintptr_t Begin, uintptr_t End) const {
  bool Found = false;
  forEachMarked(Begin, End,
                [&](uintptr_t /*Card*/) { return !(Found = true); });
  return Found;
}

bool CardTable::mark(uintptr_t Address) {
  State &Card = findOrMake(Address);
  const bool IsNew =
      (Card.load(Relaxed) & (Marked | Dirty)) != (Marked | Dirty) &&
      !(Card.fetch_or(Marked | Dirty, Relaxed) & Dirty);
  filterEntry(Address).store(Address / CardBytes, Relaxed);
  if (IsNew) {
    os::ErrorGuard Errors;
    std::scoped_lock Guard(Lock);
    InUse.store(true, Relaxed);
    DirtyCards.push_back(cardOf(Address));
  }
  return IsNew;
}

void CardTable::leaveFilter(uintptr_t Card) {
  if (filterEntry(Card).load(Relaxed) == Card / CardBytes)
    filterEntry(Card).store(0, Relaxed);
}

void CardTable::unmark(uintptr_t Card) {
  find(Card)->fetch_and(~Marked, Relaxed);
  leaveFilter(Card);
}

void CardTable::forget(uintptr_t Begin, uintptr_t End) {
  if (isInUse())
    forEachMarked(Begin + CardBytes - 1, cardOf(End), [&](uintptr_t Card) {
      unmark(Card);
      return true;
    });
}

void CardTable::lendRun(uintptr_t Address) {
  State &Card = findOrMake(Address);
  if (Card.load(Relaxed) & BeginsLoan ||
      Card.fetch_or(BeginsLoan, Relaxed) & BeginsLoan)
    return;
  os::ErrorGuard Errors;
  std::scoped_lock Guard(Lock);
  LentRuns.push_back(cardOf(Address));
}

void CardTable::addRoots(uintptr_t Begin, uintptr_t End) {
  for (uintptr_t Card = cardOf(Begin); Card < End; Card += CardBytes)
    findOrMake(Card).fetch_or(HoldsRoots, Relaxed);
}

// A card at either end may hold other roots too.
void CardTable::removeRoots(uintptr_t Begin, uintptr_t End) {
  for (uintptr_t Card = cardOf(Begin + CardBytes - 1); Card < cardOf(End);
       Card += CardBytes)
    findOrMake(Card).fetch_and(~HoldsRoots, Relaxed);
}

// The addresses in clean cards are all old. So moving them about matters only
// in a run that has a dirty card.
void CardTable::dirtyLentRuns() {
  std::ranges::sort(LentRuns);
  uintptr_t End = 0;
  for (uintptr_t Begin : std::exchange(LentRuns, {})) {
    find(Begin)->fetch_and(~BeginsLoan, Relaxed);
    if (Begin < End)
      continue;
    bool HasDirty = false;
    for (End = Begin; stateAt(End) & Marked; End += CardBytes)
      HasDirty |= (stateAt(End) & Dirty) != 0;
    for (uintptr_t Card = Begin; HasDirty && Card < End; Card += CardBytes)
      mark(Card);
  }
}

std::vector<uintptr_t> CardTable::takeDirty() {
  dirtyLentRuns();
  std::vector<uintptr_t> Cards = std::exchange(DirtyCards, {});
  std::erase_if(Cards, [&](uintptr_t Card) {
    State &Present = *find(Card);
    const uint8_t Before = Present.fetch_and(~Dirty, Relaxed);
    leaveFilter(Card);
    if ((Before & (Marked | Listed)) == Marked) {
      Present.fetch_or(Listed, Relaxed);
      ListedCards.push_back(Card);
    }
    return !(Before & Marked);
  });
  std::ranges::sort(Cards);
  return Cards;
}

std::vector<uintptr_t> CardTable::allMarked() {
  std::erase_if(ListedCards, [&](uintptr_t Card) {
    if (stateAt(Card) & Marked)
      return false;
    find(Card)->fetch_and(~Listed, Relaxed);
    return true;
  });
  std::vector<uintptr_t> Cards = ListedCards;
  for (uintptr_t Card : DirtyCards)
    if ((stateAt(Card) & (Marked | Listed)) == Marked)
      Cards.push_back(Card);
  std::ranges::sort(Cards);
  return Cards;
}

} // namespace stillpoint
