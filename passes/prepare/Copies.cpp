// LLVM treats memcpy as a copy of bytes, which it may carry in an integer over
// a collection, and it makes memcpy of aggregate loads and stores. So a copy of
// references is spelt out by type where one is known. Where none is, it is
// between raw pointers, and so untyped like any access of theirs, or it is
// hidden.

#include "prepare/Copies.h"
#include "analysis/Places.h"
#include "prepare/Untyped.h"
#include "support/Calls.h"
#include "support/Library.h"
#include "support/Markers.h"
#include "support/Marks.h"
#include "support/Settings.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stillpoint {

/// Longer copies are better left to memcpy.
static constexpr uint64_t MaxSpeltOutBytes = 128;

static bool shouldSplit(Instruction &I) {
  Type *T = isa<LoadInst, StoreInst>(I) ? accessedType(I) : nullptr;
  if (!T || !T->isAggregateType() || T->isScalableTy())
    return false;
  if (holdsReferences(T))
    return true;
  const DataLayout &DL = I.getDataLayout();
  if (DL.getTypeStoreSize(T) != 2 * WordBytes)
    return false;
  auto Declared = declaredReferences(accessedAddress(I), 2 * WordBytes, DL);
  return Declared && !Declared->empty();
}

void splitAggregateAccesses(Function &F) {
  const DataLayout &DL = F.getDataLayout();
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!shouldSplit(I))
      continue;
    IRBuilder<> B(&I);
    Type *Whole = accessedType(I);
    Value *Loaded = PoisonValue::get(Whole);
    forEachMember(Whole, [&](ArrayRef<unsigned> Path, Type *T) {
      SmallVector<Value *> Indices = {B.getInt32(0)};
      for (unsigned Index : Path)
        Indices.push_back(B.getInt32(Index));
      Value *Address = B.CreateInBoundsGEP(Whole, accessedAddress(I), Indices);
      Align Alignment = commonAlignment(
          getLoadStoreAlignment(&I), DL.getIndexedOffsetInType(Whole, Indices));
      if (isa<LoadInst>(I))
        Loaded = B.CreateInsertValue(
            Loaded, B.CreateAlignedLoad(T, Address, Alignment, I.isVolatile()),
            Path);
      else
        B.CreateAlignedStore(B.CreateExtractValue(I.getOperand(0), Path),
                             Address, Alignment, I.isVolatile())
            ->copyMetadata(I, F.getContext().getMDKindID(metadata::Union));
    });
    if (isa<LoadInst>(I))
      I.replaceAllUsesWith(Loaded);
    I.eraseFromParent();
  }
}

/// Clang lists the type of each field that a struct assignment copies.
static bool copiesOnlyNumbers(const CallInst &Write) {
  constexpr unsigned OperandsPerField = 3;
  MDNode *Fields = Write.getMetadata(LLVMContext::MD_tbaa_struct);
  if (!Fields)
    return false;
  for (unsigned I = 0; I < Fields->getNumOperands(); I += OperandsPerField) {
    if (mdconst::extract<ConstantInt>(Fields->getOperand(I + 1))
            ->getZExtValue() < WordBytes)
      continue;
    if (!isAliasTagOfNumber(*cast<MDNode>(Fields->getOperand(I + 2))))
      return false;
  }
  return true;
}

/// The offsets of the references that \p Write moves, if they are known.
static std::optional<SmallVector<uint64_t>> referencesMoved(CallInst &Write) {
  const DataLayout &DL = Write.getDataLayout();
  Value *To = Write.getArgOperand(0);
  Value *From = Write.getArgOperand(1);
  auto *Length = dyn_cast<ConstantInt>(Write.getArgOperand(2));
  SmallVector<uint64_t> None;
  if (Write.hasFnAttr(attribute::RawData) || copiesOnlyNumbers(Write) ||
      (Length && Length->getValue().ult(WordBytes)))
    return None;
  if (auto *Text = dyn_cast<GlobalVariable>(objectOf(From));
      Text && Text->isConstant() && Text->getValueType()->isArrayTy() &&
      !holdsReferences(Text->getValueType()))
    return None;

  std::optional<SmallVector<uint64_t>> Known;
  if (Length && Length->getValue().ule(MaxSpeltOutBytes))
    for (Value *Side : {To, From})
      if (Side->getType()->isPointerTy() && (!Known || Known->empty()))
        if (auto Declared = declaredReferences(Side, Length->getZExtValue(), DL,
                                               /*RestMustBeNumbers=*/true))
          Known = std::move(Declared);
  return Known;
}

static void spellOut(MemIntrinsic &Write, ArrayRef<uint64_t> References) {
  IRBuilder<> B(&Write);
  auto *Copy = dyn_cast<MemTransferInst>(&Write);
  uint64_t Length = cast<ConstantInt>(Write.getLength())->getZExtValue();
  auto AlignmentAt = [](MaybeAlign Start, uint64_t Offset, Type *T) {
    return isReference(T) ? Align(WordBytes)
                          : commonAlignment(Start.valueOrOne(), Offset);
  };
  SmallVector<std::pair<uint64_t, Value *>> Pieces;
  for (uint64_t Offset = 0; Offset < Length;) {
    uint64_t Gap = (References.empty() ? Length : References.front()) - Offset;
    uint64_t Bytes = Gap == 0 ? WordBytes : std::min(WordBytes, bit_floor(Gap));
    Type *T = B.getIntNTy(Bytes * 8);
    if (Gap == 0) {
      T = referenceType(B.getContext());
      References = References.drop_front();
    }
    Value *Piece = Constant::getNullValue(T);
    if (Copy)
      Piece = B.CreateAlignedLoad(
          T, B.CreateInBoundsPtrAdd(Copy->getRawSource(), B.getInt64(Offset)),
          AlignmentAt(Copy->getSourceAlign(), Offset, T), Write.isVolatile());
    Pieces.emplace_back(Offset, Piece);
    Offset += Bytes;
  }
  for (auto [Offset, Piece] : Pieces)
    B.CreateAlignedStore(
        Piece, B.CreateInBoundsPtrAdd(Write.getRawDest(), B.getInt64(Offset)),
        AlignmentAt(Write.getDestAlign(), Offset, Piece->getType()),
        Write.isVolatile());
  Write.eraseFromParent();
}

/// Whether LLVM may do as it likes with a copy whose contents are not known.
static bool mayBeUntyped(const CallInst &Copy) {
  const Settings Chosen = Settings::of(*Copy.getModule());
  if (!Chosen.canExpose() || Chosen.IsFullyTyped)
    return false;
  // The assignment of a union is worth seeing through. A longer copy is not
  // worth making every frame ambiguous.
  const auto *Length = dyn_cast<ConstantInt>(Copy.getArgOperand(2));
  return (!isReference(Copy.getArgOperand(0)) &&
          !isReference(Copy.getArgOperand(1))) ||
         (Copy.getFunction()->hasFnAttribute(attribute::FromC) && Length &&
          Length->getValue().ule(MaxSpeltOutBytes));
}

static void makeUntyped(MemIntrinsic &Copy) {
  if (isa<ConstantInt>(Copy.getLength()) && !isInOwnFrame(Copy.getRawDest()))
    markSettlement(Copy, Copy.getRawDest());
  for (Use &Side : make_range(Copy.arg_begin(), Copy.arg_begin() + 2))
    if (isReference(Side))
      makeRaw(Side);
  Copy.setCalledFunction(Intrinsic::getOrInsertDeclaration(
      Copy.getModule(), Copy.getIntrinsicID(),
      {Copy.getOperand(0)->getType(), Copy.getOperand(1)->getType(),
       Copy.getLength()->getType()}));
}

bool typeHiddenWrite(CallInst &Hidden) {
  std::optional<SmallVector<uint64_t>> References = referencesMoved(Hidden);
  if (!References && !mayBeUntyped(Hidden))
    return false;
  MemIntrinsic &Copy = revealWrite(Hidden);
  if (!References)
    makeUntyped(Copy);
  else if (References->empty())
    Copy.addFnAttr(Attribute::get(Copy.getContext(), attribute::RawData));
  else
    spellOut(Copy, *References);
  return true;
}

/// A fortified function keeps its check: it is still called to report a
/// failure.
static void keepBoundsCheck(CallInst &Call) {
  Value *Room = Call.getArgOperand(3);
  IRBuilder<> B(&Call);
  hoistStaticAllocas(*Call.getFunction());
  Instruction *Failure =
      SplitBlockAndInsertIfThen(B.CreateICmpUGT(Call.getArgOperand(2), Room),
                                &Call, /*Unreachable=*/true);
  auto *Report = cast<CallInst>(Call.clone());
  Report->insertBefore(Failure->getIterator());
  // It copies nothing, so its pointers need not count.
  for (unsigned Side : {0, 1}) {
    Report->setArgOperand(
        Side, Constant::getNullValue(Call.getArgOperand(Side)->getType()));
    Report->removeParamAttrs(
        Side, AttributeFuncs::getUBImplyingAttributes().addAttribute(
                  Attribute::NonNull));
  }
  Report->addFnAttr(Attribute::NoBuiltin);
  Report->setCannotMerge();
}

/// Calls by name would become intrinsics later, or else miss their barrier.
static CallInst *asIntrinsic(CallInst &Call) {
  const LibFunc Callee = libFuncOf(&Call);
  const bool IsChecked = is_contained(
      {LibFunc_memcpy_chk, LibFunc_memmove_chk, LibFunc_mempcpy_chk}, Callee);
  if (Call.isMustTailCall() ||
      !(IsChecked || is_contained({LibFunc_memcpy, LibFunc_memmove,
                                   LibFunc_mempcpy, LibFunc_bcopy},
                                  Callee)))
    return &Call;
  if (IsChecked)
    keepBoundsCheck(Call);
  IRBuilder<> B(&Call);
  Value *To = Call.getArgOperand(0);
  Value *From = Call.getArgOperand(1);
  Value *Length = Call.getArgOperand(2);
  if (Callee == LibFunc_bcopy)
    std::swap(To, From);
  CallInst *Copy = B.CreateMemMove(To, {}, From, {}, Length);
  if (is_contained({LibFunc_mempcpy, LibFunc_mempcpy_chk}, Callee))
    To = B.CreatePtrAdd(To, Length);
  if (!Call.use_empty())
    Call.replaceAllUsesWith(B.CreatePointerCast(To, Call.getType()));
  Call.eraseFromParent();
  return Copy;
}

/// A fill makes no address, but typed stores keep a variable's type plain.
static void typeFill(MemSetInst &Fill) {
  if (auto *Byte = dyn_cast<ConstantInt>(Fill.getValue());
      Byte && Byte->isZero())
    if (std::optional<SmallVector<uint64_t>> References = referencesMoved(Fill);
        References && !References->empty())
      spellOut(Fill, *References);
}

void protectBlockWrites(Function &F) {
  for (CallBase *Call : callsIn(F))
    if (auto *Fill = dyn_cast<MemSetInst>(Call))
      typeFill(*Fill);
    else if (auto *Plain = dyn_cast<CallInst>(Call))
      if (auto *Copy = dyn_cast<MemTransferInst>(asIntrinsic(*Plain))) {
        hideWrite(*Copy);
        typeHiddenWrite(*Copy);
      }
}

} // namespace stillpoint
