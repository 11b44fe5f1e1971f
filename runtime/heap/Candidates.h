// The sparse blocks that a major cycle will evacuate, and the words that refer
// into them. They are in groups, each small enough for one pause.
#ifndef STILLPOINT_RUNTIME_HEAP_CANDIDATES_H
#define STILLPOINT_RUNTIME_HEAP_CANDIDATES_H

#include "heap/OldSpace.h"

#include <vector>

namespace stillpoint::gc {

/// The world is stopped for all of it.
class CandidateSet {
public:
  struct Group {
    std::vector<BlockIndex> Blocks;
    /// Each was a slot that referred into Blocks. One in the heap may be
    /// anything by now.
    OwnVector<Slot> Referrers;
  };

  enum class Choice : uint8_t {
    /// As many sparse blocks as short pauses can manage, if they waste much.
    Paced,
    /// Every sparse block, as one group.
    Sparse,
    /// Every movable block, as one group.
    All,
  };

  explicit CandidateSet(OldSpace &Old) : Old(Old) {}

  /// Whether evacuating the sparse blocks would free enough to be worth it.
  bool isWorthwhile() const;
  /// Comes before marking.
  void choose(Choice Which);
  bool empty() const { return Groups.empty(); }

  /// Files \p Referrer if it refers to a candidate. One outside the heap must
  /// stay a reference slot until there are no candidates.
  void record(Slot Referrer);
  /// Files and clears a worker's list of slots that refer to candidates.
  void record(OwnVector<Slot> &Referrers);

  /// Takes a group. Too many words may refer to it, and then it has no blocks.
  Group take();

private:
  OldSpace &Old;
  std::vector<Group> Groups;
  size_t MostReferrers = 0;
};

} // namespace stillpoint::gc

#endif
