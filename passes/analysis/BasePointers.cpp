#include "analysis/BasePointers.h"
#include "support/References.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stillpoint {

static Value *stripDerivation(Value *V) {
  while (auto *I = dyn_cast<Instruction>(V)) {
    auto *Intrinsic = dyn_cast<IntrinsicInst>(I);
    if (isa<GetElementPtrInst>(I) ||
        (Intrinsic && Intrinsic->getIntrinsicID() == Intrinsic::ptrmask))
      V = I->getOperand(0);
    else
      break;
  }
  return V;
}

static auto mergedOperands(Instruction &Merge) {
  return drop_begin(Merge.operands(), isa<SelectInst>(Merge) ? 1 : 0);
}

BasePointers::BasePointers(Function &F) {
  SmallVector<Value *> Pending;
  for (Instruction &I : instructions(F))
    if (isReference(&I) && stripDerivation(&I) != &I)
      Pending.push_back(&I);
  while (!Pending.empty())
    for (User *U : Pending.pop_back_val()->users())
      if (isa<PHINode, SelectInst>(U) && SameBase.try_emplace(U).second)
        Pending.push_back(U);
  if (SameBase.empty())
    return;

  SmallVector<Instruction *> Merges;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      if (SameBase.contains(&I))
        Merges.push_back(&I);
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (Instruction *Merge : Merges)
      Changed |= refine(*Merge);
  }
}

Value *BasePointers::representative(Value *V) const {
  V = stripDerivation(V);
  return SameBase.lookup_or(V, V);
}

bool BasePointers::refine(Instruction &Merge) {
  Value *Known = SameBase.lookup(&Merge);
  if (Known == &Merge)
    return false;
  Value *Common = nullptr;
  for (Value *Operand : mergedOperands(Merge)) {
    Value *Other = representative(Operand);
    if (!Other || Other == Common || stripDerivation(Operand) == &Merge)
      continue;
    Common = Common ? &Merge : Other;
  }
  SameBase[&Merge] = Common;
  return Common != Known;
}

bool BasePointers::isDerived(Value *V) const {
  return stripDerivation(V) != V || SameBase.contains(V);
}

Value *BasePointers::baseOf(Value *V) {
  SmallVector<Instruction *> Unfinished;
  auto Find = [&](Value *Pointer) -> Value * {
    Value *Same = representative(Pointer);
    if (!SameBase.contains(Same))
      return Same;
    Instruction *&Merged = MergedBase[Same];
    if (!Merged) {
      Merged = cast<Instruction>(Same)->clone();
      Merged->insertBefore(cast<Instruction>(Same)->getIterator());
      Merged->setName(Same->getName() + ".base");
      Unfinished.push_back(Merged);
    }
    return Merged;
  };
  Value *Base = Find(V);
  while (!Unfinished.empty())
    for (Use &Operand : mergedOperands(*Unfinished.pop_back_val()))
      Operand = Find(Operand);
  return Base;
}

} // namespace stillpoint
