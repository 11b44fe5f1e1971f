#include "support/Layouts.h"
#include "support/Marks.h"

#include "stillpoint/abi/Layout.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Constants.h"

#include <cstddef>

using namespace llvm;

namespace stillpoint {

std::optional<KnownLayout> KnownLayout::read(Value *Layout,
                                             const DataLayout &DL) {
  LLVMContext &Context = Layout->getContext();
  bool IsKnown = true;
  auto Load = [&](Value *From, Type *T, uint64_t Offset) {
    auto *Address = dyn_cast<Constant>(From);
    Constant *Found =
        Address
            ? ConstantFoldLoadFromConstPtr(Address, T, APInt(64, Offset), DL)
            : nullptr;
    IsKnown &= Found && (T->isPointerTy() || isa<ConstantInt>(Found));
    return IsKnown ? Found : Constant::getNullValue(T);
  };
  auto Number = [&](Value *From, uint64_t Offset) {
    return cast<ConstantInt>(Load(From, Type::getInt32Ty(Context), Offset))
        ->getZExtValue();
  };
  auto Pointer = [&](uint64_t Offset) {
    return Load(Layout, PointerType::getUnqual(Context), Offset);
  };

  KnownLayout Result;
  Result.Size = Number(Layout, offsetof(StillLayout, size));
  Result.Flags = Number(Layout, offsetof(StillLayout, flags));
  Result.HasCases = Number(Layout, offsetof(StillLayout, case_count)) != 0;
  Result.CountOffset = Number(Layout, offsetof(StillLayout, count_offset));
  if (Constant *Element = Pointer(offsetof(StillLayout, element));
      !Element->isNullValue())
    Result.ElementSize = Number(Element, offsetof(StillLayout, size));
  Constant *Offsets = Pointer(offsetof(StillLayout, refs));
  uint64_t Count = Number(Layout, offsetof(StillLayout, ref_count));
  for (uint64_t I = 0; I < Count && IsKnown; ++I)
    Result.References.push_back(Number(Offsets, I * sizeof(uint32_t)));
  return IsKnown ? std::optional(Result) : std::nullopt;
}

std::optional<uint64_t> KnownLayout::referenceMask() const {
  if (HasCases || ElementSize)
    return std::nullopt;
  StillLayout Plain = {};
  Plain.flags = Flags;
  Plain.ref_count = References.size();
  Plain.refs = References.data();
  return contract::referenceMask(Plain);
}

Constant *buildStruct(LLVMContext &Context, size_t Bytes,
                      ArrayRef<FieldValue> Fields) {
  SmallVector<Constant *> Members;
  size_t End = 0;
  for (const FieldValue &Field : Fields) {
    assert(Field.Offset == End &&
           "a field of the contract is missing or out of order");
    End += Field.Bytes;
    const auto *Number = std::get_if<uint64_t>(&Field.Value);
    Members.push_back(
        Number ? ConstantInt::get(Type::getIntNTy(Context, Field.Bytes * 8),
                                  *Number)
               : std::get<Constant *>(Field.Value));
  }
  if (End != Bytes)
    llvm_unreachable("the last field of a struct of the contract is missing");
  return ConstantStruct::getAnon(Context, Members);
}

GlobalVariable *defineConstant(Module &M, Constant *Value, const Twine &Name) {
  auto *Global = new GlobalVariable(M, Value->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, Value, Name);
  Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Global->setAlignment(Align(WordBytes));
  return Global;
}

Constant *layoutValue(Module &M, uint64_t Size, ArrayRef<ReferenceRun> Runs,
                      ArrayRef<NestedLayout> Nested, unsigned Flags) {
  LLVMContext &Context = M.getContext();
  Constant *Null = ConstantPointerNull::get(PointerType::getUnqual(Context));
  SmallVector<uint32_t> Offsets;
  for (const ReferenceRun &Run : Runs)
    for (uint64_t I = 0; I < Run.Count; ++I)
      Offsets.push_back(Run.Offset + (I * Run.Stride));
  sort(Offsets);
  SmallVector<Constant *> Cases;
  for (auto [Offset, Layout] : Nested)
    Cases.push_back(
        buildStruct(Context, sizeof(StillCase),
                    {STILL_FIELD(StillCase, tag_offset, 0U),
                     STILL_FIELD(StillCase, tag_bytes, 1U),
                     STILL_FIELD(StillCase, first, 0U),
                     STILL_FIELD(StillCase, last, uint64_t{UINT8_MAX}),
                     STILL_FIELD(StillCase, offset, Offset),
                     STILL_FIELD(StillCase, layout, Layout)}));
  Constant *OffsetList =
      Offsets.empty()
          ? Null
          : defineConstant(M, ConstantDataArray::get(Context, Offsets),
                           "still.offsets");
  Constant *CaseList =
      Cases.empty()
          ? Null
          : defineConstant(M, ConstantStruct::getAnon(Cases), "still.cases");
  return buildStruct(Context, sizeof(StillLayout),
                     {STILL_FIELD(StillLayout, size, Size),
                      STILL_FIELD(StillLayout, flags, Flags),
                      STILL_FIELD(StillLayout, ref_count, Offsets.size()),
                      STILL_FIELD(StillLayout, case_count, Cases.size()),
                      STILL_FIELD(StillLayout, refs, OffsetList),
                      STILL_FIELD(StillLayout, cases, CaseList),
                      STILL_FIELD(StillLayout, element, Null),
                      STILL_FIELD(StillLayout, count_offset, 0U)});
}

Constant *markedLayout(const MDNode *Mark) {
  return Mark && Mark->getNumOperands() == 1
             ? mdconst::dyn_extract_or_null<Constant>(Mark->getOperand(0))
             : nullptr;
}

bool isRootGlobal(const GlobalVariable &Global) {
  return !Global.isConstant() && !Global.hasAppendingLinkage() &&
         (holdsReferences(Global.getValueType()) ||
          Global.hasMetadata(metadata::Layout));
}

bool canListAmbiguousWords(const GlobalVariable &Global, uint64_t End) {
  // A definition can be given the alignment, and then the whole word is there.
  const bool IsAligned = Global.canIncreaseAlignment() ||
                         Global.getAlign().valueOrOne() >= WordBytes;
  return IsAligned && !Global.isThreadLocal() &&
         !Global.hasExternalWeakLinkage() &&
         !Global.hasDLLImportStorageClass() &&
         Global.getValueType()->isSized() &&
         End <= Global.getDataLayout().getTypeAllocSize(Global.getValueType());
}

void listAmbiguousWords(GlobalVariable &Global, uint64_t Offset,
                        uint64_t Count) {
  LLVMContext &Context = Global.getContext();
  Global.addMetadata(
      metadata::AmbiguousWords,
      *MDNode::get(Context, ConstantAsMetadata::get(ConstantDataArray::get(
                                Context, ArrayRef{Offset, Count}))));
}

SmallVector<uint64_t> ambiguousWords(const GlobalVariable &Global) {
  SmallVector<MDNode *> Marks;
  Global.getMetadata(metadata::AmbiguousWords, Marks);
  SmallVector<uint64_t> Offsets;
  for (MDNode *Mark : SmallPtrSet<MDNode *, 8>(from_range, Marks)) {
    auto *Run = mdconst::extract<ConstantDataArray>(Mark->getOperand(0));
    for (uint64_t I = 0; I < Run->getElementAsInteger(1); ++I)
      Offsets.push_back(Run->getElementAsInteger(0) + (I * WordBytes));
  }
  sort(Offsets);
  Offsets.erase(unique(Offsets), Offsets.end());
  return Offsets;
}

} // namespace stillpoint
