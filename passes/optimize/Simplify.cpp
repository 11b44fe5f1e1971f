// Runs beside InstCombine, and does what LLVM cannot know to be right: folds
// headers, turns objects that never escape into registers, types copies that
// inlining has exposed, and makes a branch of a raise that is caught at once.

#include "analysis/FieldAccesses.h"
#include "analysis/Places.h"
#include "prepare/Copies.h"
#include "prepare/Untyped.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/RuntimeFunctions.h"
#include "support/Settings.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-simplify"

ALWAYS_ENABLED_STATISTIC(NumObjectsInRegisters,
                         "Objects that became variables");
ALWAYS_ENABLED_STATISTIC(NumRaisesBranched, "Raises that became branches");

namespace stillpoint {

using contract::Header;

/// The tag of \p Object, if it has just been made or is a constant.
static Value *knownTag(Value *Object, IRBuilder<> &B, const DataLayout &DL) {
  if (std::optional<Allocation> Made = Allocation::match(Object))
    return B.CreateAnd(Made->Tag, Header::TagField.largest());
  if (auto *Static = dyn_cast<Constant>(Object))
    if (Constant *Bits = ConstantFoldLoadFromConstPtr(
            Static, B.getInt64Ty(), APInt(64, -contract::HeaderBytes), DL))
      return B.CreateLShr(Bits, Header::TagField.Shift);
  return nullptr;
}

/// Lets a match on what several branches have just built become their jumps.
static Value *mergedTag(PHINode &Objects, IRBuilder<> &B) {
  SmallVector<Value *> Tags;
  for (Value *Object : Objects.incoming_values()) {
    std::optional<Allocation> Made = Allocation::match(Object);
    if (Made ? !isa<ConstantInt>(Made->Tag) : !isa<Constant>(Object))
      return nullptr;
    Tags.push_back(knownTag(Object, B, Objects.getDataLayout()));
    if (!Tags.back())
      return nullptr;
  }
  auto *Merged = PHINode::Create(B.getInt64Ty(), Tags.size(), "tag",
                                 Objects.getIterator());
  for (auto [Tag, From] : zip(Tags, Objects.blocks()))
    Merged->addIncoming(Tag, From);
  return Merged;
}

static bool foldHeaderQuery(CallBase &Query, bool WantsTag) {
  IRBuilder<> B(&Query);
  Value *Object = Query.getArgOperand(0);
  Value *Answer = nullptr;
  if (auto *Objects = dyn_cast<PHINode>(Object); Objects && WantsTag)
    Answer = mergedTag(*Objects, B);
  else if (WantsTag)
    Answer = knownTag(Object, B, Query.getDataLayout());
  else if (std::optional<Allocation> Made = Allocation::match(Object))
    Answer = Made->Layout ? B.getInt64(0) : Made->References;
  if (!Answer)
    return false;
  Query.replaceAllUsesWith(Answer);
  Query.eraseFromParent();
  return true;
}

/// Gives each field of an object a variable, if fields are all that is used.
static bool replaceWithVariables(const Allocation &Object,
                                 SmallVectorImpl<AllocaInst *> &Variables) {
  const FieldAccesses Uses(Object);
  if (!Uses.Obstacle.empty())
    return false;
  ++NumObjectsInRegisters;
  for (const auto &[Offset, Accesses] : Uses.Fields) {
    Type *T = accessedType(*Accesses.front());
    Variables.push_back(createSlot(*Object.Call->getFunction(), T, "field"));
    new StoreInst(Constant::getNullValue(T), Variables.back(),
                  Object.Call->getIterator());
    for (Instruction *I : Accesses)
      accessedAddress(*I) = Variables.back();
  }
  for (Instruction *I : reverse(Uses.Addresses))
    I->eraseFromParent();
  return true;
}

static bool branchToHandler(InvokeInst &Raise) {
  BasicBlock *Pad = Raise.getUnwindDest();
  auto Caught = find_if(*Pad, [](Instruction &I) {
    return calls(&I, RuntimeFunction::still_caught);
  });
  if (Caught == Pad->end() || !Pad->getLandingPadInst()->use_empty() ||
      Raise.arg_size() != 1 ||
      Raise.getArgOperand(0)->getType() != Caught->getType())
    return false;
  Caught->moveAfter(Pad->getLandingPadInst());
  BasicBlock *Handler = Pad->splitBasicBlock(std::next(Caught), "handler");
  BasicBlock *From = Raise.getParent();
  auto Merge = [&](Instruction &InPad) {
    auto *Merged =
        PHINode::Create(InPad.getType(), 2, InPad.getName(), Handler->begin());
    InPad.replaceAllUsesWith(Merged);
    Merged->addIncoming(&InPad, Pad);
    return Merged;
  };
  // In a loop, what is passed may be an earlier value of the pad's own.
  SmallVector<std::pair<PHINode *, PHINode *>> Merges;
  for (PHINode &Phi : Pad->phis())
    Merges.emplace_back(&Phi, Merge(Phi));
  PHINode *Exception = Merge(*Caught);
  Exception->addIncoming(Raise.getArgOperand(0), From);
  for (auto [Phi, Merged] : Merges)
    Merged->addIncoming(Phi->getIncomingValueForBlock(From), From);
  Pad->removePredecessor(From, /*KeepOneInputPHIs=*/true);
  Raise.getNormalDest()->removePredecessor(From, /*KeepOneInputPHIs=*/true);
  BranchInst::Create(Handler, Raise.getIterator())
      ->setDebugLoc(Raise.getDebugLoc());
  Raise.eraseFromParent();
  ++NumRaisesBranched;
  return true;
}

/// Exposure is of whole objects, so it need not be repeated in a loop over one.
static bool simplifyOrdering(CallBase &Order, const DominatorTree &Dominators,
                             const LoopInfo &Loops) {
  if (soleObjectOf(Order.getArgOperand(0)) ==
      soleObjectOf(Order.getArgOperand(1))) {
    Order.eraseFromParent();
    return true;
  }
  bool Changed = false;
  for (Use &Side : Order.args())
    if (Value *Object = soleObjectOf(Side);
        Object != Side && isReference(Object) &&
        Dominators.dominates(Object, &Order)) {
      Side = Object;
      Changed = true;
    }
  for (Loop *L = Loops.getLoopFor(Order.getParent());
       L && L->getLoopPreheader() && L->hasLoopInvariantOperands(&Order);
       L = L->getParentLoop()) {
    Order.moveBefore(L->getLoopPreheader()->getTerminator()->getIterator());
    Changed = true;
  }
  return Changed;
}

/// A reference that has been through a union is the same reference.
static bool foldUnionRoundTrip(CallBase &Outer) {
  Value *Inner = Outer.getArgOperand(0);
  if (!isWordOfReference(Inner) && !isReferenceOfWord(Inner))
    return false;
  Outer.replaceAllUsesWith(cast<CallBase>(Inner)->getArgOperand(0));
  Outer.eraseFromParent();
  return true;
}

/// Removes what inlining has shown to be needless. No block changes.
static bool simplifyMarkers(Function &F, FunctionAnalysisManager &Analyses) {
  bool Changed = false;
  for (CallBase *Call : callsIn(F))
    if (isOrdering(Call)) {
      Changed |=
          simplifyOrdering(*Call, Analyses.getResult<DominatorTreeAnalysis>(F),
                           Analyses.getResult<LoopAnalysis>(F));
    } else if (isWordOfReference(Call) || isReferenceOfWord(Call)) {
      Changed |= foldUnionRoundTrip(*Call);
    } else if (isSettlement(Call) && isInOwnFrame(Call->getArgOperand(0))) {
      Call->eraseFromParent();
      Changed = true;
    }
  SmallVector<AllocaInst *> Variables;
  if (Settings::of(*F.getParent()).canExpose())
    for (Instruction &I : F.getEntryBlock())
      if (auto *Variable = dyn_cast<AllocaInst>(&I))
        Variables.push_back(Variable);
  for (AllocaInst *Variable : Variables)
    Changed |= storeReferencesAsWords(*Variable);
  return Changed;
}

bool SimplifyPass::transform(Function &F, FunctionAnalysisManager &Analyses) {
  if (F.hasOptNone() || Settings::of(*F.getParent()).isTablesOnly())
    return false;
  bool Changed = simplifyMarkers(F, Analyses);
  SmallVector<CallBase *> Objects;
  for (CallBase *Call : callsIn(F)) {
    if (std::optional<Allocation> Object = Allocation::match(Call)) {
      Changed |= Object->describeToOptimizer();
      Objects.push_back(Call);
    } else if (isHiddenWrite(Call)) {
      Changed |= typeHiddenWrite(*cast<CallInst>(Call));
    } else if (isHeaderQuery(*Call)) {
      Changed |=
          foldHeaderQuery(*Call, calls(Call, RuntimeFunction::still_tag));
    } else if (calls(Call, RuntimeFunction::still_raise) &&
               isa<InvokeInst>(Call) && usesFastExceptions(F)) {
      Changed |= branchToHandler(*cast<InvokeInst>(Call));
    }
  }

  SmallVector<AllocaInst *> Variables;
  if (!F.callsFunctionThatReturnsTwice())
    for (CallBase *Call : Objects)
      if (std::optional<Allocation> Object = Allocation::match(Call))
        Changed |= replaceWithVariables(*Object, Variables);
  if (!Variables.empty()) {
    DominatorTree Dominators(F);
    PromoteMemToReg(Variables, Dominators);
  }
  return Changed;
}

} // namespace stillpoint

#undef DEBUG_TYPE
