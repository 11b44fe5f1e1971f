#include "analysis/Places.h"
#include "support/Markers.h"
#include "support/Marks.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {

Place Place::of(Value *Pointer, const DataLayout &DL) {
  APInt Offset(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Value *Base = Pointer->stripAndAccumulateConstantOffsets(DL, Offset, true);
  Value *Object = objectOf(Base);
  return {Object, Object == Base ? Offset.trySExtValue() : std::nullopt};
}

Place PlaceFinder::find(Value *Pointer) {
  Place Found = Place::of(Pointer, DL);
  auto *Load = dyn_cast<LoadInst>(Found.Object);
  auto *Variable =
      Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
  Value *Assigned = Variable ? soleValue(*Variable) : nullptr;
  if (!Assigned)
    return Found;
  Place Inner = Place::of(Assigned, DL);
  return {Inner.Object, Found.Offset && Inner.Offset
                            ? std::optional(*Found.Offset + *Inner.Offset)
                            : std::nullopt};
}

Value *PlaceFinder::soleValue(AllocaInst &Variable) {
  auto [Entry, IsNew] = SoleValues.try_emplace(&Variable);
  if (IsNew && isAllocaPromotable(&Variable))
    if (auto *Store =
            find_singleton<StoreInst>(Variable.users(), [](User *U, bool) {
              return dyn_cast<StoreInst>(U);
            }))
      Entry->second = Store->getValueOperand();
  return Entry->second;
}

Type *accessedType(const Instruction &I) {
  if (isa<LoadInst, AtomicRMWInst>(I))
    return I.getType();
  if (isa<StoreInst>(I))
    return I.getOperand(0)->getType();
  return isa<AtomicCmpXchgInst>(I) ? I.getOperand(1)->getType() : nullptr;
}

Use &accessedAddress(Instruction &I) {
  return I.getOperandUse(isa<StoreInst>(I) ? 1 : 0);
}

Value *writtenValue(Instruction &I) {
  if (isa<StoreInst>(I))
    return I.getOperand(0);
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(I)
             ? I.getOperand(I.getNumOperands() - 1)
             : nullptr;
}

bool mayCarryUntypedWord(Type *T, const DataLayout &DL) {
  if (T->isAggregateType())
    return any_of(
               T->subtypes(),
               [&](Type *Member) { return mayCarryUntypedWord(Member, DL); }) ||
           hasUntypedRoom(T, DL);
  return !holdsReferences(T) && !T->isFPOrFPVectorTy() && !T->isScalableTy() &&
         DL.getTypeStoreSize(T) >= WordBytes;
}

bool isPieceOfWord(Type *T) {
  return T->isIntOrIntVectorTy() && T->getScalarSizeInBits() < WordBytes * 8;
}

bool isAliasTagOfNumber(const MDNode &Tag) {
  auto Parent = [](const MDNode *Type) {
    return Type && Type->getNumOperands() > 1
               ? dyn_cast<MDNode>(Type->getOperand(1))
               : nullptr;
  };
  // Below the root is char, and below that are the numbers and one node that
  // stands for all pointers.
  const MDNode *Accessed = Parent(&Tag);
  const MDNode *Root = Parent(Parent(Accessed));
  return Root && !Parent(Root) &&
         !Accessed->getOperand(0).equalsStr("any pointer");
}

static bool isCopied(Value *V, unsigned Depth = 2) {
  return isa<LoadInst, Argument>(V) ||
         (Depth != 0 &&
          isa<PHINode, SelectInst, ShuffleVectorInst, FreezeInst>(V) &&
          any_of(cast<User>(V)->operand_values(), [&](Value *Operand) {
            return Operand->getType()->getScalarType() ==
                       V->getType()->getScalarType() &&
                   isCopied(Operand, Depth - 1);
          }));
}

bool mayCopyPieceOfAddress(Instruction &I) {
  auto *Store = dyn_cast<StoreInst>(&I);
  if (!Store || !isPieceOfWord(accessedType(I)) ||
      !isCopied(Store->getValueOperand()))
    return false;
  // Only C and its like may take a reference's place for bytes.
  const MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa);
  return (isRawPointer(Store->getPointerOperand()) ||
          I.getFunction()->hasFnAttribute(attribute::FromC)) &&
         !(Tag && isAliasTagOfNumber(*Tag));
}

bool containsUnion(Type *T, const DataLayout &DL) {
  if (isUnion(T))
    return DL.getABITypeAlign(T) >= WordBytes;
  return any_of(T->subtypes(),
                [&](Type *Member) { return containsUnion(Member, DL); });
}

static bool hasMember(Type *T, function_ref<bool(Type *)> Wanted) {
  return Wanted(T) || any_of(T->subtypes(), [&](Type *Member) {
           return hasMember(Member, Wanted);
         });
}

static bool isWord(Type *T) { return T->isIntegerTy(64); }

static bool isWordArray(Type *T) {
  return T->isArrayTy() && isWord(T->getArrayElementType());
}

bool hasUntypedRoom(Type *T, const DataLayout &DL) {
  return hasMember(T, [&](Type *Member) {
    return isWordArray(Member) ||
           (Member->isArrayTy() &&
            Member->getArrayElementType()->isIntegerTy(8) &&
            DL.getTypeAllocSize(Member) >= WordBytes);
  });
}

namespace {

/// How a function uses one of its variables.
struct Usage {
  bool HasReferences = false;
  bool HasNumbers = false;
  /// Some access disagrees with the declared type.
  bool IsMixed = false;
  bool IsMarked = false;
  bool Escapes = false;
  bool TakesHiddenCopy = false;

  explicit Usage(AllocaInst &Variable)
      : DL(Variable.getDataLayout()),
        Declared(referenceRuns(Variable.getAllocatedType(), DL)),
        ElementBytes(DL.getTypeAllocSize(Variable.getAllocatedType())) {
    SmallVector<Value *> Pending = {&Variable};
    SmallPtrSet<Value *, 16> Seen;
    while (!Pending.empty())
      for (Use &U : Pending.pop_back_val()->uses()) {
        auto *I = cast<Instruction>(U.getUser());
        if (!isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(I))
          note(*I, U);
        else if (Seen.insert(I).second)
          Pending.push_back(I);
        // Unoptimised code keeps the address in another variable.
        if (isa<StoreInst>(I) && U.getOperandNo() == 0 &&
            isa<AllocaInst>(I->getOperand(1)) &&
            Seen.insert(I->getOperand(1)).second)
          for (User *Reader : I->getOperand(1)->users())
            if (isa<LoadInst>(Reader) && Reader->getType()->isPointerTy())
              Pending.push_back(Reader);
      }
  }

private:
  void note(Instruction &I, Use &U) {
    if (accessedType(I) && &accessedAddress(I) == &U)
      noteAccess(I);
    else if (isAmbiguityMarker(&I))
      IsMarked = true;
    else if (isHiddenWrite(&I))
      TakesHiddenCopy |=
          U.getOperandNo() == 0 && I.getOperand(1)->getType()->isPointerTy();
    else if (!isa<MemIntrinsic, ICmpInst>(I) && !isSettlement(&I) &&
             !I.isLifetimeStartOrEnd())
      Escapes = true;
  }

  void noteAccess(Instruction &I) {
    Type *T = accessedType(I);
    bool Holds = holdsReferences(T);
    (Holds ? HasReferences : HasNumbers) = true;
    auto [Object, Offset] = Place::of(accessedAddress(I), DL);
    if (!Offset || !isa<AllocaInst>(Object) || ElementBytes == 0 ||
        T->isScalableTy()) {
      IsMixed |= Holds && Declared.empty();
      return;
    }
    uint64_t At = static_cast<uint64_t>(*Offset) % ElementBytes;
    for (const ReferenceRun &Run : referenceRuns(T, DL))
      IsMixed |= none_of(Declared, [&](const ReferenceRun &Known) {
        return Known.contains(At + Run.Offset);
      });
    auto *Written = writtenValue(I);
    if (!Holds && Written &&
        !(isa<Constant>(Written) && cast<Constant>(Written)->isNullValue()))
      IsMixed |= any_of(Declared, [&](const ReferenceRun &Known) {
        return Known.overlaps(At, DL.getTypeStoreSize(T));
      });
  }

  const DataLayout &DL;
  SmallVector<ReferenceRun> Declared;
  uint64_t ElementBytes;
};

} // namespace

Contents contentsOf(AllocaInst &Variable) {
  Type *T = Variable.getAllocatedType();
  const DataLayout &DL = Variable.getDataLayout();
  if (T->isScalableTy())
    return Contents::RawData;
  Usage Used(Variable);
  bool IsLoose = !holdsReferences(T) || hasUntypedRoom(T, DL);
  // What alloca() gives C could be for anything.
  bool IsUntyped = T->isIntegerTy(8) && Variable.isArrayAllocation() &&
                   Variable.getAlign() >= WordBytes && Used.Escapes &&
                   !Variable.isStaticAlloca();
  if (Used.IsMarked || Used.IsMixed || IsUntyped ||
      Variable.hasMetadata(metadata::Ambiguous) ||
      (Used.TakesHiddenCopy && IsLoose) ||
      ((Used.Escapes || Used.TakesHiddenCopy || Used.HasReferences) &&
       containsUnion(T, DL)))
    return Contents::Ambiguous;
  return holdsReferences(T) ? Contents::AsDeclared : Contents::RawData;
}

/// The type at the start of \p Base, if the IR gives one that can be trusted.
static Type *declaredType(Value *Base, const DataLayout &DL) {
  auto IfPlain = [&](Type *T) {
    return T && T->isSized() && !T->isScalableTy() && !containsUnion(T, DL) &&
                   (holdsReferences(T) ? !hasMember(T, isWordArray)
                                       : !hasUntypedRoom(T, DL))
               ? T
               : nullptr;
  };
  if (auto *Variable = dyn_cast<AllocaInst>(Base)) {
    Type *T = IfPlain(Variable->getAllocatedType());
    if (!T || T->isIntegerTy(8) || Variable->hasMetadata(metadata::Ambiguous))
      return nullptr;
    bool IsWord = T->isIntegerTy(64) || T->isPointerTy();
    if (holdsReferences(T))
      return none_of(Base->users(), isAmbiguityMarker) ? T : nullptr;
    Usage Used(*Variable);
    return Used.IsMarked || Used.HasReferences || (IsWord && !Used.HasNumbers)
               ? nullptr
               : T;
  }
  if (auto *Global = dyn_cast<GlobalVariable>(Base)) {
    if (Global->hasMetadata(metadata::Layout))
      return nullptr;
    return Global->isConstant() ? Global->getValueType()
                                : IfPlain(Global->getValueType());
  }
  if (auto *A = dyn_cast<Argument>(Base))
    return IfPlain(A->getPointeeInMemoryValueType());
  // A front end may step over a union as if it were integers.
  auto *Step = dyn_cast<GEPOperator>(Base);
  if (!Step || containsUnion(Step->getSourceElementType(), DL))
    return nullptr;
  Type *T = IfPlain(Step->getResultElementType());
  if (T &&
      (holdsReferences(T) ||
       ((T->isStructTy() || T->isFloatingPointTy()) && !hasMember(T, isWord))))
    return T;
  return nullptr;
}

std::optional<SmallVector<uint64_t>>
declaredReferences(Value *Pointer, uint64_t Size, const DataLayout &DL,
                   bool RestMustBeNumbers) {
  APInt Offset(WordBytes * 8, 0);
  for (Value *Base = Pointer;;) {
    Type *T = declaredType(Base, DL);
    if (T && T->isSized() && !Offset.isNegative() &&
        Offset.getZExtValue() + Size <= DL.getTypeAllocSize(T)) {
      if (RestMustBeNumbers && (holdsRawPointers(T) ||
                                (!holdsReferences(T) && hasMember(T, isWord))))
        return std::nullopt;
      SmallVector<ReferenceRun> Runs = referenceRuns(T, DL);
      SmallVector<uint64_t> Found;
      uint64_t Begin = Offset.getZExtValue();
      for (uint64_t At = alignTo(Begin, WordBytes);
           !Runs.empty() && At + WordBytes <= Begin + Size; At += WordBytes)
        if (any_of(Runs,
                   [&](const ReferenceRun &Run) { return Run.contains(At); }))
          Found.push_back(At - Begin);
      if (Found.empty() && !Runs.empty() && hasUntypedRoom(T, DL))
        return std::nullopt;
      return Found;
    }
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(Base))
      Base = Cast->getPointerOperand();
    else if (auto *Step = dyn_cast<GEPOperator>(Base);
             Step &&
             DL.getIndexTypeSizeInBits(Base->getType()) ==
                 Offset.getBitWidth() &&
             Step->accumulateConstantOffset(DL, Offset))
      Base = Step->getPointerOperand();
    else
      return std::nullopt;
  }
}

} // namespace stillpoint
