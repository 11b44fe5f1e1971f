#include "heap/Candidates.h"

namespace stillpoint::gc {
namespace {

constexpr size_t SparseBlockWords = BlockWords / 2;
constexpr size_t GroupWords = 16 * KiB;
constexpr size_t GroupBlocks = 512;
constexpr size_t MostGroups = 256;
constexpr size_t GroupReferrers = 64 * KiB;

/// An exposed object would keep the block in use.
bool isWorthEvacuating(const Block &B) {
  return B.Words < SparseBlockWords &&
         !B.HasExposures.load(std::memory_order_relaxed);
}

} // namespace

bool CandidateSet::isWorthwhile() const {
  const size_t Enough =
      std::max(Old.bytes() / 4, std::min(2 * MiB, theHeap().limitBytes() / 16));
  if (Old.holeBytes() < Enough)
    return false;
  size_t Wasted = 0;
  for (BlockIndex Index : Old.offeredBlocks())
    if (const Block &B = theHeap().block(Index); isWorthEvacuating(B))
      if ((Wasted += (BlockWords - B.Words) * WordBytes) >= Enough)
        return true;
  return false;
}

void CandidateSet::choose(Choice Which) {
  STILL_ASSERT_STOPPED();
  STILL_ASSERT(empty(), "the last cycle's candidates must be gone");
  const Heap &H = theHeap();
  const bool IsPaced = Which == Choice::Paced;
  if (IsPaced && !isWorthwhile())
    return;
  MostReferrers = IsPaced ? GroupReferrers : SIZE_MAX;
  size_t Words = 0;
  auto Add = [&](BlockIndex Index) {
    if (Groups.empty() ||
        (IsPaced &&
         (Words > GroupWords || Groups.back().Blocks.size() == GroupBlocks))) {
      if (Groups.size() == MostGroups)
        return;
      Groups.emplace_back();
      Words = 0;
    }
    Words += H.block(Index).Words;
    H.block(Index).Group = Groups.size() - 1;
    H.setKind(Index, BlockKind::Candidate);
    Groups.back().Blocks.push_back(Index);
  };
  if (Which == Choice::All) {
    for (BlockIndex Index : BlockRun{BlockIndex::First, H.frontier()})
      if (H.kind(Index) == BlockKind::Old)
        Add(Index);
  } else {
    for (BlockIndex Index : Old.offeredBlocks())
      if (isWorthEvacuating(H.block(Index)))
        Add(Index);
  }
  Old.withdrawCandidates();
}

void CandidateSet::record(Slot Referrer) {
  STILL_ASSERT_STOPPED();
  const Heap &H = theHeap();
  // A slot that has changed since is in a write log.
  const Word Address = H.Values.masked(Referrer.load());
  if (H.kinds().ofReferent(Address) != BlockKind::Candidate)
    return;
  Group &Target = Groups[H.blockOf(owningWord(Address)).Group];
  if (Target.Referrers.size() <= MostReferrers)
    Target.Referrers.push_back(Referrer);
}

void CandidateSet::record(OwnVector<Slot> &Referrers) {
  for (Slot Referrer : Referrers)
    record(Referrer);
  Referrers.clear();
}

CandidateSet::Group CandidateSet::take() {
  STILL_ASSERT_STOPPED();
  Group Next = std::move(Groups.back());
  Groups.pop_back();
  if (Next.Referrers.size() <= MostReferrers)
    return Next;
  for (BlockIndex Index : Next.Blocks) {
    theHeap().setKind(Index, BlockKind::Old);
    Old.recycle(Index);
  }
  return {};
}

} // namespace stillpoint::gc
