// Which parts of the memory outside the heap may hold its addresses.
//
// A card is 512 aligned bytes, named by its address. Its state is a byte in a
// sparse table of three levels, so that only the regions in use cost memory.
#ifndef STILLPOINT_RUNTIME_BASE_CARDTABLE_H
#define STILLPOINT_RUNTIME_BASE_CARDTABLE_H

#include <stillpoint/contract.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

namespace stillpoint {

inline constexpr uintptr_t CardBytes = uintptr_t{1} << STILL_CARD_SHIFT;

constexpr uintptr_t cardOf(uintptr_t Address) { return Address & -CardBytes; }

/// Running threads change the states atomically. None needs any ordering, since
/// only a pause acts on them, and the stop protocol orders that.
class CardTable {
public:
  enum Flag : uint8_t {
    /// Managed code has stored a heap address in the card.
    Marked = 1,
    /// The card is in the list of those that the next minor collection reads.
    Dirty = 2,
    /// The card is in the list of those that a major cycle reads.
    Listed = 4,
    /// A listed global or a registered range overlaps the card.
    HoldsRoots = 8,
    /// The card is in the list of those where a run has been lent.
    BeginsLoan = 16,
  };

  /// Never destroyed.
  static CardTable &get();

  /// What compiled code knows as still_heap.cards. A card is in it only while
  /// it is both marked and dirty.
  const uintptr_t *filter() const { return Recent.data(); }

  // Any running thread may call these. None is a safepoint.

  uint8_t stateAt(uintptr_t Address) const {
    const State *Found = find(Address);
    return Found ? Found->load(std::memory_order_relaxed) : 0;
  }
  bool isInUse() const { return InUse.load(std::memory_order_relaxed); }
  bool anyMarked(uintptr_t Begin, uintptr_t End) const;

  /// Returns whether the card has only now become dirty.
  bool mark(uintptr_t Address);
  /// Unmarks the cards that lie wholly within a range.
  void forget(uintptr_t Begin, uintptr_t End);
  /// Says that native code may move addresses about in the run of marked cards
  /// that begins at \p Address.
  void lendRun(uintptr_t Address);

  /// Any thread may call these two, even during a stop.
  void addRoots(uintptr_t Begin, uintptr_t End);
  void removeRoots(uintptr_t Begin, uintptr_t End);

  // The world is stopped for the rest. Both lists come sorted.

  /// The marked cards that may have changed since the last call.
  std::vector<uintptr_t> takeDirty();
  std::vector<uintptr_t> allMarked();
  void unmark(uintptr_t Card);

private:
  using State = std::atomic<uint8_t>;
  static constexpr unsigned LeafBits = 16, BranchBits = 11, RootBits = 12;
  static constexpr uintptr_t LeafSpan = CardBytes << LeafBits;
  using Leaf = std::array<State, 1 << LeafBits>;
  using Branch = std::array<std::atomic<Leaf *>, 1 << BranchBits>;

  /// The next level's nodes are published with release.
  std::atomic<Branch *> &branchOf(uintptr_t Address) const {
    return Root[(Address / LeafSpan >> BranchBits) % Root.size()];
  }
  State *find(uintptr_t Address) const {
    Branch *Middle = branchOf(Address).load(std::memory_order_acquire);
    Leaf *States = Middle ? (*Middle)[Address / LeafSpan % Middle->size()].load(
                                std::memory_order_acquire)
                          : nullptr;
    return States ? &(*States)[Address / CardBytes % States->size()] : nullptr;
  }
  State &findOrMake(uintptr_t Address);
  template <typename Visitor>
  void forEachMarked(uintptr_t Begin, uintptr_t End, Visitor Visit) const;
  std::atomic_ref<uintptr_t> filterEntry(uintptr_t Address) {
    return std::atomic_ref(Recent[Address / CardBytes % Recent.size()]);
  }
  void leaveFilter(uintptr_t Card);
  void dirtyLentRuns();

  std::array<uintptr_t, STILL_RECENT_CARDS> Recent;
  mutable std::array<std::atomic<Branch *>, 1 << RootBits> Root;
  std::atomic<bool> InUse;

  /// Running threads take it to add to a list. A stop's leader needs none.
  std::mutex Lock;
  std::vector<uintptr_t> DirtyCards;
  std::vector<uintptr_t> ListedCards;
  std::vector<uintptr_t> LentRuns;
};

} // namespace stillpoint

#endif
