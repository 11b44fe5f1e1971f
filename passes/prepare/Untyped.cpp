// Puts what only the input's declared types show into a form that outlasts
// optimisation. Lowering then needs no more than the type of each access:
//
// - An access through a reference is of a reference or of a true number. Any
//   other, such as one of a union's member, goes through a raw pointer.
// - An ordering of two references is marked, since LLVM adds harmless ones.
// - A store to a struct with a union is not put off, so that no poll finds a
//   tag and its payload at odds.

#include "prepare/Untyped.h"
#include "analysis/Places.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/Settings.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace stillpoint {

void makeRaw(Use &Address) {
  IRBuilder<> B(cast<Instruction>(Address.getUser()));
  Address = B.CreatePointerCast(Address, B.getPtrTy());
}

bool storeReferencesAsWords(AllocaInst &Variable) {
  SmallVector<Instruction *> Accesses;
  SmallVector<Instruction *> Addresses = {&Variable};
  while (!Addresses.empty())
    for (Use &U : Addresses.pop_back_val()->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      if (isa<GetElementPtrInst>(I))
        Addresses.push_back(I);
      else if (!isa<LoadInst, StoreInst>(I) || &accessedAddress(*I) != &U) {
        if (!isa<MemIntrinsic, LifetimeIntrinsic>(I))
          return false;
      } else if (isReference(accessedType(*I)))
        Accesses.push_back(I);
    }
  if (Accesses.empty() || contentsOf(Variable) != Contents::Ambiguous)
    return false;
  for (Instruction *Access : Accesses) {
    IRBuilder<> B(Access);
    if (isa<StoreInst>(Access)) {
      Access->setOperand(0, createWordOfReference(B, Access->getOperand(0)));
      continue;
    }
    Instruction *Word = Access->clone();
    Word->mutateType(B.getInt64Ty());
    Word->dropUnknownNonDebugMetadata();
    Access->replaceAllUsesWith(createReferenceOfWord(B, B.Insert(Word)));
    Access->eraseFromParent();
  }
  return true;
}

/// Whether some step towards \p Address is into a type that \p IsWanted.
static bool passesThrough(Value *Address,
                          function_ref<bool(GEPOperator &)> IsWanted) {
  for (auto *Step = dyn_cast<GEPOperator>(Address); Step;
       Step = dyn_cast<GEPOperator>(Step->getPointerOperand()))
    if (IsWanted(*Step))
      return true;
  return false;
}

static bool mayCarryAddress(Instruction &Access) {
  const DataLayout &DL = Access.getDataLayout();
  Type *T = accessedType(Access);
  if (!mayCarryUntypedWord(T, DL))
    return false;
  const bool IsFromC = Access.getFunction()->hasFnAttribute(attribute::FromC);
  // Other front ends give an enumeration's payload the type of an array.
  auto EntersUnion = [&](GEPOperator &Step) {
    return isUnion(Step.getSourceElementType()) ||
           isUnion(Step.getResultElementType()) ||
           (!IsFromC && Step.getSourceElementType()->isStructTy() &&
            Step.getResultElementType()->isArrayTy() &&
            hasUntypedRoom(Step.getResultElementType(), DL));
  };
  if (holdsRawPointers(T) || hasUntypedRoom(T, DL) || containsUnion(T, DL) ||
      Access.hasMetadata(metadata::Union) ||
      passesThrough(accessedAddress(Access), EntersUnion))
    return true;
  auto *Member = dyn_cast<GEPOperator>(accessedAddress(Access).get());
  if (Member && holdsReferences(Member->getResultElementType()))
    return true;
  if (!IsFromC)
    return false;
  // C lets a program read any type as another, unless its alias tag says not.
  if (const MDNode *Tag = Access.getMetadata(LLVMContext::MD_tbaa))
    return !isAliasTagOfNumber(*Tag);
  return Access.isAtomic() || !Member || Member->getResultElementType() != T;
}

static bool mayChangeUnion(Instruction &Write) {
  const DataLayout &DL = Write.getDataLayout();
  return !isInOwnFrame(accessedAddress(Write)) &&
         (Write.hasMetadata(metadata::Union) ||
          passesThrough(accessedAddress(Write), [&](GEPOperator &Step) {
            return containsUnion(Step.getSourceElementType(), DL);
          }));
}

static void markUntyped(Function &F, const Settings &Chosen) {
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (auto *Variable = dyn_cast<AllocaInst>(&I))
      Variables.push_back(Variable);
    if (Chosen.IsFullyTyped)
      continue;
    if (auto *Order = dyn_cast<ICmpInst>(&I);
        Order && Order->isRelational() && isReference(I.getOperand(0)) &&
        none_of(I.operands(), IsaPred<Constant>))
      markOrdering(*Order);
    if (!accessedType(I))
      continue;
    if (writtenValue(I) && mayChangeUnion(I))
      markSettlement(I, accessedAddress(I));
    if (isReference(accessedAddress(I)) && mayCarryAddress(I))
      makeRaw(accessedAddress(I));
  }
  // A coroutine's frame needs its variables' types.
  if (!F.isPresplitCoroutine() && !F.hasOptNone())
    for (AllocaInst *Variable : Variables)
      storeReferencesAsWords(*Variable);
}

bool MarkUntypedPass::transform(Module &M, ModuleAnalysisManager &) {
  const Settings Chosen = Settings::of(M);
  if (!Chosen.canExpose() || none_of(M, isFresh))
    return false;
  for (Function *F : freshFunctions(M))
    markUntyped(*F, Chosen);
  return true;
}

} // namespace stillpoint
