#include "support/References.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

PointerType *referenceType(LLVMContext &Context) {
  return PointerType::get(Context, ReferenceAddressSpace);
}

bool isReference(const Type *T) {
  return T->isPointerTy() &&
         T->getPointerAddressSpace() == ReferenceAddressSpace;
}

bool isReference(const Value *V) { return isReference(V->getType()); }

bool isRawPointer(const Value *V) {
  return V->getType()->isPointerTy() && !isReference(V);
}

bool holdsReferences(const Type *T) {
  return isReference(T) || any_of(T->subtypes(), holdsReferences);
}

bool holdsRawPointers(const Type *T) {
  return (T->isPointerTy() && !isReference(T)) ||
         any_of(T->subtypes(), holdsRawPointers);
}

bool isUnion(Type *T) {
  auto *Struct = dyn_cast<StructType>(T);
  return Struct && Struct->hasName() && Struct->getName().starts_with("union.");
}

bool usesReferences(const Function &F) {
  auto Holds = [](const Value *V) { return holdsReferences(V->getType()); };
  return holdsReferences(F.getFunctionType()) ||
         any_of(instructions(F), [&](const Instruction &I) {
           return Holds(&I) || any_of(I.operand_values(), Holds);
         });
}

bool ReferenceRun::overlaps(uint64_t Begin, uint64_t Size) const {
  uint64_t FirstEnd = Offset + WordBytes;
  uint64_t Index = Begin < FirstEnd ? 0 : (Begin - FirstEnd) / Stride + 1;
  return Index < Count && Offset + Index * Stride < Begin + Size;
}

bool ReferenceRun::contains(uint64_t At) const {
  return At >= Offset && (At - Offset) % Stride == 0 &&
         (At - Offset) / Stride < Count;
}

static SmallVector<ReferenceRun> findRuns(Type *T, const DataLayout &DL,
                                          uint64_t Count, bool EntersUnions);

static SmallVector<ReferenceRun> runsOfOne(Type *T, const DataLayout &DL,
                                           bool EntersUnions) {
  if (!EntersUnions && isUnion(T))
    return {};
  if (isReference(T))
    return {{0}};
  if (auto *Array = dyn_cast<ArrayType>(T))
    return findRuns(Array->getElementType(), DL, Array->getNumElements(),
                    EntersUnions);
  if (auto *Vector = dyn_cast<FixedVectorType>(T))
    return {{0, Vector->getNumElements()}};
  SmallVector<ReferenceRun> Runs;
  const StructLayout *Layout = DL.getStructLayout(cast<StructType>(T));
  for (auto [Index, Member] : enumerate(T->subtypes()))
    for (ReferenceRun Run : findRuns(Member, DL, 1, EntersUnions)) {
      Run.Offset += Layout->getElementOffset(Index);
      ReferenceRun *Last = Runs.empty() ? nullptr : &Runs.back();
      if (Last && Last->Stride == Run.Stride &&
          Last->Offset + Last->Count * Last->Stride == Run.Offset)
        Last->Count += Run.Count;
      else
        Runs.push_back(Run);
    }
  return Runs;
}

static SmallVector<ReferenceRun> findRuns(Type *T, const DataLayout &DL,
                                          uint64_t Count, bool EntersUnions) {
  if (Count == 0 || !holdsReferences(T) || T->isScalableTy())
    return {};
  SmallVector<ReferenceRun> Runs;
  uint64_t Size = DL.getTypeAllocSize(T);
  for (ReferenceRun Run : runsOfOne(T, DL, EntersUnions)) {
    if (Run.Count * Run.Stride == Size)
      Runs.push_back({Run.Offset, Run.Count * Count, Run.Stride});
    else if (Count <= Run.Count)
      for (uint64_t I = 0; I < Count; ++I)
        Runs.push_back({Run.Offset + I * Size, Run.Count, Run.Stride});
    else
      for (uint64_t I = 0; I < Run.Count; ++I)
        Runs.push_back({Run.Offset + I * Run.Stride, Count, Size});
  }
  return Runs;
}

SmallVector<ReferenceRun> referenceRuns(Type *T, const DataLayout &DL,
                                        uint64_t Count) {
  return findRuns(T, DL, Count, /*EntersUnions=*/true);
}

SmallVector<ReferenceRun> certainReferences(Type *T, const DataLayout &DL) {
  return findRuns(T, DL, 1, /*EntersUnions=*/false);
}

uint64_t offsetOfMember(Type *T, ArrayRef<unsigned> Path,
                        const DataLayout &DL) {
  IntegerType *Index = Type::getInt32Ty(T->getContext());
  SmallVector<Value *> Indices = {ConstantInt::get(Index, 0)};
  for (unsigned Step : Path)
    Indices.push_back(ConstantInt::get(Index, Step));
  return DL.getIndexedOffsetInType(T, Indices);
}

static void visitMembers(Type *T, SmallVectorImpl<unsigned> &Path,
                         function_ref<void(ArrayRef<unsigned>, Type *)> Visit) {
  if (!T->isAggregateType()) {
    Visit(Path, T);
    return;
  }
  uint64_t Count =
      T->isArrayTy() ? T->getArrayNumElements() : T->getStructNumElements();
  for (unsigned I = 0; I < Count; ++I) {
    Path.push_back(I);
    visitMembers(ExtractValueInst::getIndexedType(T, I), Path, Visit);
    Path.pop_back();
  }
}

void forEachMember(Type *T,
                   function_ref<void(ArrayRef<unsigned>, Type *)> Visit) {
  SmallVector<unsigned> Path;
  visitMembers(T, Path, Visit);
}

SmallVector<Value *> extractReferences(Value *V, BasicBlock::iterator Where) {
  SmallVector<Value *> References;
  if (!holdsReferences(V->getType()))
    return References;
  IRBuilder<> B(Where->getParent(), Where);
  forEachMember(V->getType(), [&](ArrayRef<unsigned> Path, Type *T) {
    if (!holdsReferences(T))
      return;
    Value *Member = Path.empty() ? V : B.CreateExtractValue(V, Path);
    if (auto *Vector = dyn_cast<FixedVectorType>(T))
      for (unsigned I = 0; I < Vector->getNumElements(); ++I)
        References.push_back(B.CreateExtractElement(Member, I));
    else
      References.push_back(Member);
  });
  return References;
}

SmallVector<Value *> loadReferences(Value *Pointer, Type *T,
                                    BasicBlock::iterator Where) {
  SmallVector<Value *> References;
  IRBuilder<> B(Where->getParent(), Where);
  for (ReferenceRun Run : referenceRuns(T, Where->getDataLayout()))
    for (uint64_t I = 0; I < Run.Count; ++I)
      References.push_back(B.CreateLoad(
          referenceType(B.getContext()),
          B.CreatePtrAdd(Pointer, B.getInt64(Run.Offset + (I * Run.Stride)))));
  return References;
}

Value *objectOf(Value *Pointer) {
  constexpr unsigned MaxSteps = 32;
  return getUnderlyingObject(Pointer, MaxSteps);
}

Value *soleObjectOf(Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return Objects.size() == 1 ? const_cast<Value *>(Objects.front())
                             : objectOf(Pointer);
}

bool isInOwnFrame(Value *Pointer) {
  return Pointer->getType()->isPointerTy() &&
         isa<AllocaInst>(objectOf(Pointer));
}

bool isOutsideHeap(Value *Pointer) {
  Value *Object = objectOf(Pointer);
  if (auto *A = dyn_cast<Argument>(Object))
    return A->hasByValAttr();
  return isa<AllocaInst, GlobalValue>(Object);
}

BasicBlock::iterator pointAfter(Value *V) {
  if (auto *A = dyn_cast<Argument>(V))
    return A->getParent()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  auto *I = cast<Instruction>(V);
  if (I->isTerminator()) {
    assert(I->getSuccessor(0)->getUniquePredecessor() &&
           "isolateInvokeResults must come first");
    return I->getSuccessor(0)->getFirstInsertionPt();
  }
  if (isa<PHINode>(I))
    return I->getParent()->getFirstInsertionPt();
  return std::next(I->getIterator());
}

Instruction *pointOfUse(const Use &U) {
  if (auto *Phi = dyn_cast<PHINode>(U.getUser()))
    return Phi->getIncomingBlock(U)->getTerminator();
  return cast<Instruction>(U.getUser());
}

void rebuildAtUses(Value *V, function_ref<Value *(Use &, Instruction *)> Make) {
  // A phi must get one value from a block, however many edges join them.
  SmallDenseMap<Instruction *, Value *> Made;
  for (Use *U : to_vector(make_pointer_range(V->uses()))) {
    Instruction *Where = pointOfUse(*U);
    Value *&Replacement = Made[Where];
    if (!Replacement)
      Replacement = Make(*U, Where);
    if (Replacement)
      U->set(Replacement);
  }
}

bool hoistStaticAllocas(Function &F) {
  bool Changed = false;
  BasicBlock &Entry = F.getEntryBlock();
  auto First = Entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : make_early_inc_range(make_range(First, Entry.end())))
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && Variable->isStaticAlloca()) {
      Variable->moveBefore(First);
      Changed = true;
    }
  return Changed;
}

AllocaInst *createSlot(Function &F, Type *T, const Twine &Name) {
  return new AllocaInst(T, 0, Name, F.getEntryBlock().begin());
}

} // namespace stillpoint
