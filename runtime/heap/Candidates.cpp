#include "heap/Candidates.h"

namespace stillpoint::heap {
namespace {

constexpr size_t SparseBlockWords = BlockWords / 2;
constexpr size_t GroupWords = 16 * KiB;
constexpr size_t GroupBlocks = 512;
constexpr size_t MostGroups = 256;
constexpr size_t GroupReferrers = 64 * KiB;

} // namespace

bool Candidates::isWorthwhile() const {
  const size_t Enough =
      std::max(Old.bytes() / 4, std::min(2 * MiB, theHeap().limitBytes() / 16));
  if (Old.holeBytes() < Enough)
    return false;
  size_t Wasted = 0;
  for (uint32_t Index : Old.offeredBlocks())
    if (size_t Words = theHeap().block(Index).Words; Words < SparseBlockWords)
      if ((Wasted += (BlockWords - Words) * WordBytes) >= Enough)
        return true;
  return false;
}

void Candidates::choose(Choice Which) {
  const Heap &H = theHeap();
  const bool IsPaced = Which == Choice::Paced;
  if (IsPaced && !isWorthwhile())
    return;
  MostReferrers = IsPaced ? GroupReferrers : SIZE_MAX;
  size_t Words = 0;
  auto Add = [&](size_t Index) {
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
    for (size_t Index = 0; Index < H.frontier(); ++Index)
      if (H.kind(Index) == BlockKind::Old)
        Add(Index);
  } else {
    for (uint32_t Index : Old.offeredBlocks())
      if (H.block(Index).Words < SparseBlockWords)
        Add(Index);
  }
  Old.withdrawCandidates();
}

void Candidates::record(Word *Slot) {
  const Heap &H = theHeap();
  // A slot that has changed since is in a write log.
  const Word Address = *Slot & H.Values.addressMask();
  if (H.kinds().ofReferent(Address) != BlockKind::Candidate)
    return;
  Group &Target = Groups[H.blockOf(owningWord(Address)).Group];
  if (Target.Referrers.size() <= MostReferrers)
    Target.Referrers.push_back(Slot);
}

void Candidates::record(std::vector<Word *> &Slots) {
  for (Word *Slot : Slots)
    record(Slot);
  Slots.clear();
}

Candidates::Group Candidates::take() {
  Group Next = std::move(Groups.back());
  Groups.pop_back();
  if (Next.Referrers.size() <= MostReferrers)
    return Next;
  for (uint32_t Index : Next.Blocks) {
    theHeap().setKind(Index, BlockKind::Old);
    Old.recycle(Index);
  }
  return {};
}

} // namespace stillpoint::heap
