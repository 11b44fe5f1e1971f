// Takes invariant loads and checks out of inner loops that LLVM cannot clear.
//
// In a safe language `m[i][j]` checks i, loads the row, and checks j. In a loop
// over j the row is invariant, but LLVM may not hoist its load above an earlier
// check that might fail. Once the first trip is peeled, the later ones repeat a
// load and a check that have already run, and those are removed.

#include "optimize/Tidy.h"
#include "support/Passes.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/LoopPeel.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-peel-checks"

ALWAYS_ENABLED_STATISTIC(NumLoopsPeeled,
                         "Loops chosen to have their first trip peeled");

namespace stillpoint {

/// In instructions.
static constexpr unsigned MaxPeeledSize = 150;

/// Whether every trip round \p L makes a check that only the first can fail.
static bool repeatsCheck(const Loop &L, const DominatorTree &Dominators,
                         AAResults &Aliases) {
  SmallVector<Instruction *> Writes;
  size_t Size = 0;
  for (BasicBlock *Block : L.blocks()) {
    Size += Block->size();
    append_range(Writes,
                 make_pointer_range(make_filter_range(
                     *Block, std::mem_fn(&Instruction::mayWriteToMemory))));
  }
  if (Size > MaxPeeledSize)
    return false;
  SmallPtrSet<Value *, 16> Repeated;
  auto IsRepeated = [&](Value *V) {
    return L.isLoopInvariant(V) || Repeated.contains(V);
  };
  auto IsOverwritten = [&](LoadInst *Load) {
    return any_of(Writes, [&](Instruction *Write) {
      return isModSet(Aliases.getModRefInfo(Write, MemoryLocation::get(Load)));
    });
  };
  // The blocks are in reverse postorder, so operands come first.
  for (BasicBlock *Block : L.blocks()) {
    if (!Dominators.dominates(Block, L.getLoopLatch()))
      continue;
    for (Instruction &I : *Block) {
      auto *Load = dyn_cast<LoadInst>(&I);
      if (auto *Branch = dyn_cast<BranchInst>(&I);
          Branch && L.isLoopExiting(Block) &&
          IsRepeated(Branch->getCondition()))
        return true;
      if (!isa<PHINode>(I) && all_of(I.operands(), IsRepeated) &&
          (Load ? Load->isSimple() && !IsOverwritten(Load)
                : !I.mayReadOrWriteMemory()))
        Repeated.insert(&I);
    }
  }
  return false;
}

bool PeelChecksPass::transform(Function &F, FunctionAnalysisManager &Analyses) {
  if (F.hasOptNone() || F.hasOptSize())
    return false;
  auto &Loops = Analyses.getResult<LoopAnalysis>(F);
  auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
  auto &Aliases = Analyses.getResult<AAManager>(F);
  SmallVector<Loop *, 4> All = Loops.getLoopsInPreorder();
  SmallVector<Loop *> Chosen =
      to_vector(make_filter_range(All, [&](const Loop *L) {
        return L->isInnermost() && L->getLoopLatch() && L->isSafeToClone() &&
               repeatsCheck(*L, Dominators, Aliases);
      }));
  if (Chosen.empty())
    return false;
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  auto &Assumptions = Analyses.getResult<AssumptionAnalysis>(F);
  for (Loop *L : Chosen) {
    simplifyLoop(L, &Dominators, &Loops, &Evolution, &Assumptions, nullptr,
                 /*PreserveLCSSA=*/false);
    formLCSSA(*L, Dominators, &Loops, &Evolution);
    if (ValueToValueMapTy Copies; canPeel(L))
      peelLoop(L, 1, /*PeelLast=*/false, &Loops, &Evolution, Dominators,
               &Assumptions, /*PreserveLCSSA=*/false, Copies);
  }
  NumLoopsPeeled += Chosen.size();
  tidy(F, Analyses);
  return true;
}

} // namespace stillpoint

#undef DEBUG_TYPE
