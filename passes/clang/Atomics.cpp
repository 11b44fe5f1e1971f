// The atomics of Clang's that do more than move one word: arithmetic on a
// reference, and accesses of a struct of two words.

#include "analysis/Places.h"
#include "support/Markers.h"
#include "support/Marks.h"
#include "clang/Recover.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

static bool declaresReferences(Instruction &Access) {
  const DataLayout &DL = Access.getDataLayout();
  auto Declared = declaredReferences(
      accessedAddress(Access), DL.getTypeStoreSize(accessedType(Access)), DL);
  return Declared && !Declared->empty();
}

static bool isKeptAsReference(Value *Word) {
  return any_of(Word->users(), [](User *U) {
    if (auto *Store = dyn_cast<StoreInst>(U))
      return declaresReferences(*Store);
    return isa<IntToPtrInst>(U) && isReference(U);
  });
}

static bool stepsReference(Instruction &I) {
  auto *Update = dyn_cast<AtomicRMWInst>(&I);
  return Update && I.getType()->isIntegerTy(64) &&
         (Update->getOperation() == AtomicRMWInst::Add ||
          Update->getOperation() == AtomicRMWInst::Sub) &&
         (declaresReferences(I) || isKeptAsReference(&I));
}

static void expandStep(AtomicRMWInst &Update) {
  Type *Reference = referenceType(Update.getContext());
  Value *Address = Update.getPointerOperand();
  BasicBlock *Loop = Update.getParent()->splitBasicBlock(&Update, "step");
  BasicBlock *Done = Loop->splitBasicBlock(&Update, "stepped");
  Loop->getTerminator()->eraseFromParent();
  IRBuilder<> B(Loop);
  B.SetCurrentDebugLocation(Update.getDebugLoc());
  LoadInst *Old = B.CreateAlignedLoad(Reference, Address, Update.getAlign());
  Old->setAtomic(AtomicOrdering::Monotonic);
  Value *Bytes = Update.getValOperand();
  if (Update.getOperation() == AtomicRMWInst::Sub)
    Bytes = B.CreateNeg(Bytes);
  Value *Exchange = B.CreateAtomicCmpXchg(
      Address, Old, B.CreatePtrAdd(Old, Bytes), Update.getAlign(),
      Update.getOrdering(), AtomicOrdering::Monotonic);
  B.CreateCondBr(B.CreateExtractValue(Exchange, 1), Done, Loop);
  B.SetInsertPoint(&Update);
  Update.replaceAllUsesWith(B.CreatePtrToInt(Old, Update.getType()));
  Update.eraseFromParent();
}

/// No type is both 16 bytes atomic and a reference, so the variables that the
/// words pass through pin instead.
static void pinPair(Instruction &Atomic) {
  SmallVector<Value *> Neighbours(Atomic.operand_values());
  for (User *U : Atomic.users()) {
    Neighbours.push_back(U);
    if (isa<ExtractValueInst>(U))
      append_range(Neighbours, U->users());
  }
  SmallVector<Instruction *> Accesses;
  for (Value *V : Neighbours)
    if (isa<LoadInst, StoreInst>(V) &&
        accessedType(*cast<Instruction>(V))->isIntegerTy(128))
      Accesses.push_back(cast<Instruction>(V));
  auto VariableOf = [](Instruction *Access) {
    return dyn_cast<AllocaInst>(objectOf(accessedAddress(*Access)));
  };
  if (!declaresReferences(Atomic) && none_of(Accesses, [&](Instruction *I) {
        return VariableOf(I) &&
               holdsReferences(VariableOf(I)->getAllocatedType());
      }))
    return;
  Accesses.push_back(&Atomic);
  for (Instruction *Access : Accesses)
    if (AllocaInst *Variable = VariableOf(Access))
      keepWordsPinned(*Variable, *Access);
    else if (writtenValue(*Access))
      setMark(*Access, metadata::Union);
}

void recoverAtomics(Function &F) {
  SmallVector<Instruction *> Atomics;
  for (Instruction &I : instructions(F))
    if (I.isAtomic() && accessedType(I))
      Atomics.push_back(&I);
  for (Instruction *I : Atomics)
    if (stepsReference(*I)) {
      hoistStaticAllocas(F);
      expandStep(*cast<AtomicRMWInst>(I));
    } else if (accessedType(*I)->isIntegerTy(128)) {
      pinPair(*I);
    }
}

} // namespace stillpoint
