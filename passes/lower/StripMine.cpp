#include "lower/StripMine.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace stillpoint {

std::optional<StripPlan> planStrips(Loop &L, DominatorTree &DT, LoopInfo &Loops,
                                    ScalarEvolution &Evolution) {
  BasicBlock *Latch = L.getLoopLatch();
  if (!Latch || !isa<BranchInst>(Latch->getTerminator()) ||
      !L.isLoopExiting(Latch) || L.getHeader()->isEHPad())
    return std::nullopt;
  const SCEV *Count = Evolution.getExitCount(&L, Latch);
  if (isa<SCEVCouldNotCompute>(Count) ||
      Count->getType()->getScalarSizeInBits() > 64)
    return std::nullopt;
  if (!L.getLoopPreheader() &&
      !InsertPreheaderForLoop(&L, &DT, &Loops, nullptr, false))
    return std::nullopt;
  Instruction *Before = L.getLoopPreheader()->getTerminator();
  Type *Word = Type::getInt64Ty(Latch->getContext());
  Count = Evolution.getNoopOrZeroExtend(Count, Word);
  SCEVExpander Expander(Evolution, "strip", /*PreserveLCSSA=*/false);
  if (!Expander.isSafeToExpandAt(Count, Before))
    return std::nullopt;
  return {{L.getLoopPreheader(), L.getHeader(), Latch,
           Expander.expandCodeFor(Count, Word, Before)}};
}

Instruction *stripMine(const StripPlan &Plan, uint64_t TripsPerStrip) {
  auto [Preheader, Header, Latch, BackEdges] = Plan;
  Function *F = Header->getParent();
  LLVMContext &Context = F->getContext();
  auto *Branch = cast<BranchInst>(Latch->getTerminator());
  unsigned Back = Branch->getSuccessor(0) == Header ? 0 : 1;
  BasicBlock *Exit = Branch->getSuccessor(1 - Back);
  auto *Start = BasicBlock::Create(Context, "strip", F, Header);
  auto *End = BasicBlock::Create(Context, "strip.end", F, Latch->getNextNode());
  auto *Between =
      BasicBlock::Create(Context, "strip.next", F, End->getNextNode());

  IRBuilder<> B(Start);
  B.SetCurrentDebugLocation(Branch->getDebugLoc());
  Preheader->getTerminator()->replaceSuccessorWith(Header, Start);
  for (PHINode &Phi : Header->phis()) {
    PHINode *First = B.CreatePHI(Phi.getType(), 2, Phi.getName());
    First->addIncoming(Phi.getIncomingValueForBlock(Preheader), Preheader);
    First->addIncoming(Phi.getIncomingValueForBlock(Latch), Between);
    Phi.setIncomingValueForBlock(Preheader, First);
  }
  Header->replacePhiUsesWith(Preheader, Start);
  PHINode *Left = B.CreatePHI(B.getInt64Ty(), 2, "left");
  Value *Trips =
      B.CreateNUWAdd(B.CreateBinaryIntrinsic(Intrinsic::umin, Left,
                                             B.getInt64(TripsPerStrip - 1)),
                     B.getInt64(1), "trips");
  B.CreateBr(Header);

  auto *Counter = PHINode::Create(B.getInt64Ty(), 2, "", Header->begin());
  B.SetInsertPoint(Branch);
  Value *Next = B.CreateSub(Counter, B.getInt64(1));
  Counter->addIncoming(Trips, Start);
  Counter->addIncoming(Next, Latch);
  Branch->setCondition(Back == 0 ? B.CreateIsNotNull(Next)
                                 : B.CreateIsNull(Next));
  Branch->setSuccessor(1 - Back, End);
  Exit->replacePhiUsesWith(Latch, End);

  B.SetInsertPoint(End);
  B.CreateCondBr(B.CreateICmpULT(Left, B.getInt64(TripsPerStrip)), Exit,
                 Between, MDBuilder(Context).createLikelyBranchWeights());
  B.SetInsertPoint(Between);
  Left->addIncoming(BackEdges, Preheader);
  Left->addIncoming(B.CreateSub(Left, B.getInt64(TripsPerStrip)), Between);
  return B.CreateBr(Start);
}

} // namespace stillpoint
