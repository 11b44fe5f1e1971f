#include "analysis/Liveness.h"
#include "support/Calls.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stillpoint {

bool isSuspension(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getIntrinsicID() == Intrinsic::coro_suspend;
}

bool isRootSite(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && (isSafepoint(I) || isSuspension(I) ||
                  Call->hasFnAttr(Attribute::ReturnsTwice));
}

size_t livenessBudget(const Function &F) {
  constexpr size_t Least = 256;
  constexpr size_t Total = size_t{1} << 22;
  return std::max(Least, Total / F.getInstructionCount());
}

Liveness::Liveness(Function &F,
                   function_ref<bool(const Instruction &)> IsSite) {
  NextSite.reserve(F.getInstructionCount());
  for (BasicBlock &Block : F) {
    unsigned First = Sites.size();
    for (Instruction &I : Block) {
      NextSite[&I] = Sites.size();
      if (IsSite(I))
        Sites.push_back(cast<CallBase>(&I));
    }
    SitesOfBlock[&Block] = {First, Sites.size()};
  }
}

bool Liveness::isSite(const Instruction *I) const {
  unsigned Index = NextSite.lookup(I);
  return Index < Sites.size() && Sites[Index] == I;
}

Liveness::Point Liveness::pointOf(const Use &U) const {
  if (const auto *Phi = dyn_cast<PHINode>(U.getUser())) {
    const BasicBlock *From = Phi->getIncomingBlock(U);
    return {From, SitesOfBlock.lookup(From).second};
  }
  const auto *User = cast<Instruction>(U.getUser());
  return {User->getParent(), NextSite.lookup(User)};
}

LiveRange Liveness::range(Value *V, ArrayRef<const Use *> Uses,
                          size_t Budget) const {
  SmallVector<Point> Pending;
  for (const Use *U : Uses)
    Pending.push_back(pointOf(*U));
  return search(V, Pending, Budget);
}

LiveRange Liveness::range(Value *V, size_t Budget,
                          ArrayRef<unsigned> AlsoAt) const {
  SmallVector<Point> Pending;
  for (const Use &U : V->uses())
    Pending.push_back(pointOf(U));
  for (unsigned Site : AlsoAt)
    Pending.emplace_back(Sites[Site]->getParent(), Site);
  return search(V, Pending, Budget);
}

LiveRange Liveness::search(Value *V, SmallVectorImpl<Point> &Pending,
                           size_t Budget) const {
  const auto *Definition = dyn_cast<Instruction>(V);
  const BasicBlock *Home = Definition
                               ? Definition->getParent()
                               : &cast<Argument>(V)->getParent()->front();
  unsigned Born =
      Definition ? NextSite.lookup(Definition) + isSite(Definition) : 0;

  LiveRange Range;
  // How far into each visited block the value is known to be live.
  SmallDenseMap<const BasicBlock *, unsigned, 8> LiveUntil;
  while (!Pending.empty()) {
    auto [Block, Until] = Pending.pop_back_val();
    auto [Entry, IsNew] = LiveUntil.try_emplace(
        Block, Block == Home ? Born : SitesOfBlock.lookup(Block).first);
    unsigned &Known = Entry->second;
    if (LiveUntil.size() + Range.Sites.size() + std::max(Until, Known) - Known >
        Budget) {
      Range.IsTruncated = true;
      return Range;
    }
    for (; Known < Until; ++Known)
      Range.Sites.push_back(Known);
    if (!IsNew || Block == Home)
      continue;
    for (const BasicBlock *From : predecessors(Block)) {
      Range.EntersLandingPad |=
          Block->isEHPad() && isSite(From->getTerminator());
      Pending.emplace_back(From, SitesOfBlock.lookup(From).second);
    }
  }
  return Range;
}

} // namespace stillpoint
