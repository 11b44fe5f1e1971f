#include "foreign/Origins.h"
#include "analysis/Places.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace stillpoint {

std::optional<Origins::Cell> Origins::cellAt(Value *Address) const {
  const DataLayout &DL = M.getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Address->getType()), 0);
  if (auto *Field = dyn_cast<GEPOperator>(Address);
      Field && Field->getSourceElementType()->isStructTy() &&
      Field->accumulateConstantOffset(DL, Offset))
    return Cell(Field->getSourceElementType(), Offset.getSExtValue());
  Place Where = Place::of(Address, DL);
  if (!Where.Offset || !isa<AllocaInst, GlobalVariable>(Where.Object))
    return std::nullopt;
  auto *Global = dyn_cast<GlobalVariable>(Where.Object);
  if (Global && Global->getValueType()->isStructTy())
    return Cell(Global->getValueType(), *Where.Offset);
  return Cell(Where.Object, *Where.Offset);
}

ArrayRef<Value *> Origins::storedAt(Value *Address) {
  std::optional<Cell> Wanted = cellAt(Address);
  if (!Wanted)
    return {};
  if (!Stored) {
    Stored.emplace();
    for (GlobalVariable &Global : M.globals())
      if (Global.hasInitializer() && Global.getValueType()->isPointerTy())
        (*Stored)[{&Global, 0}].push_back(Global.getInitializer());
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (isa<StoreInst>(I) && accessedType(I)->isPointerTy())
          if (std::optional<Cell> Target = cellAt(accessedAddress(I)))
            (*Stored)[*Target].push_back(writtenValue(I));
  }
  auto Found = Stored->find(*Wanted);
  return Found == Stored->end() ? ArrayRef<Value *>() : Found->second;
}

static Function *visibleCallee(const CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

/// True if every value that \p Variable is given is plainly stored as a
/// pointer.
static bool isAlwaysInSight(const Value &Variable) {
  const auto *Global = dyn_cast<GlobalVariable>(&Variable);
  return (Global ? Global->hasLocalLinkage() &&
                       Global->getValueType()->isPointerTy()
                 : isa<AllocaInst>(Variable)) &&
         all_of(Variable.users(), [&](const User *U) {
           const auto *Store = dyn_cast<StoreInst>(U);
           return Store ? Store->getValueOperand() != &Variable &&
                              Store->getValueOperand()->getType()->isPointerTy()
                        : isa<LoadInst, LifetimeIntrinsic>(U);
         });
}

/// True if \p V, which the trail passes through, may come from elsewhere too.
static bool hasHiddenSources(const Value &V, bool IsOfAnyCaller) {
  if (const auto *Load = dyn_cast<LoadInst>(&V))
    return !isAlwaysInSight(*Load->getPointerOperand());
  if (const auto *A = dyn_cast<Argument>(&V))
    return IsOfAnyCaller && (!A->getParent()->hasLocalLinkage() ||
                             A->getParent()->hasAddressTaken());
  const auto *Call = dyn_cast<CallBase>(&V);
  return Call && visibleCallee(*Call) && visibleCallee(*Call)->isInterposable();
}

SmallVector<Origin> Origins::of(ArrayRef<Value *> Pointers, bool *MayBeMore) {
  // A call whose result is being followed. Only its own arguments can come
  // back. Frame 0 stands for every caller.
  struct Frame {
    CallBase *Call = nullptr;
    unsigned Outer = 0;
    unsigned Depth = 0;
  };
  // Recursion would have no end of them.
  constexpr unsigned MaxDepth = 12;
  size_t MaxFrames = 256 + (8 * Pointers.size());
  SmallVector<Frame> Frames(1);
  using Step = std::tuple<Value *, unsigned, unsigned>;
  SmallVector<Step> Pending;
  DenseSet<Step> Seen;
  DenseSet<std::tuple<const void *, unsigned, unsigned>> SeenCells;
  auto Follow = [&](Value *V, unsigned In, bool IsShared) {
    Step Next(objectOf(V), In, IsShared);
    if (!isa<ConstantPointerNull, UndefValue>(V) && Seen.insert(Next).second)
      Pending.push_back(Next);
  };
  for (Value *Pointer : Pointers)
    Follow(Pointer, 0, false);

  SmallVector<Origin> Found;
  while (!Pending.empty()) {
    auto [V, In, IsShared] = Pending.pop_back_val();
    if (MayBeMore && hasHiddenSources(*V, In == 0))
      *MayBeMore = true;
    bool GoesOn = false;
    auto Take = [&](Value *Next, unsigned NextIn) {
      GoesOn = true;
      Follow(Next, NextIn, IsShared);
    };
    auto *A = dyn_cast<Argument>(V);
    auto *Call = dyn_cast<CallBase>(V);
    if (isa<PHINode, SelectInst>(V)) {
      for (Value *Choice : cast<User>(V)->operand_values())
        if (Choice->getType()->isPointerTy())
          Take(Choice, In);
    } else if (auto *Load = dyn_cast<LoadInst>(V)) {
      ArrayRef<Value *> Values = storedAt(Load->getPointerOperand());
      bool IsLocal = isa<AllocaInst>(Load->getPointerOperand());
      IsShared |= !IsLocal;
      In = IsLocal ? In : 0;
      GoesOn = !Values.empty();
      if (SeenCells.insert({Values.data(), In, IsShared}).second)
        for (Value *Earlier : Values)
          Take(Earlier, In);
    } else if (A && !A->hasByValAttr() && In != 0) {
      Take(Frames[In].Call->getArgOperand(A->getArgNo()), Frames[In].Outer);
    } else if (A && !A->hasByValAttr()) {
      for (User *U : A->getParent()->users())
        if (auto *Caller = dyn_cast<CallBase>(U);
            Caller && visibleCallee(*Caller) == A->getParent())
          Take(Caller->getArgOperand(A->getArgNo()), 0);
    } else if (Call && visibleCallee(*Call) &&
               (In == 0 ||
                (Frames[In].Depth < MaxDepth && Frames.size() < MaxFrames))) {
      Frames.push_back({Call, In, Frames[In].Depth + 1});
      for (BasicBlock &Block : *visibleCallee(*Call))
        if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
          Take(Return->getReturnValue(), Frames.size() - 1);
    }
    if (!GoesOn)
      Found.push_back({V, IsShared != 0});
  }
  return Found;
}

} // namespace stillpoint
