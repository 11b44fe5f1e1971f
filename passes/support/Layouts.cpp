#include "support/Layouts.h"
#include "support/Marks.h"

#include "stillpoint/contract.h"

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

StructType *layoutType(LLVMContext &Context) {
  Type *Half = Type::getInt32Ty(Context);
  Type *Pointer = PointerType::getUnqual(Context);
  return StructType::get(Half, Half, Half, Half, Pointer, Pointer, Pointer,
                         Type::getInt64Ty(Context));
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
  auto Half = [&](uint64_t N) {
    return ConstantInt::get(Type::getInt32Ty(Context), N);
  };
  auto Word = [&](uint64_t N) {
    return ConstantInt::get(Type::getInt64Ty(Context), N);
  };
  Constant *Null = ConstantPointerNull::get(PointerType::getUnqual(Context));
  SmallVector<uint32_t> Offsets;
  for (const ReferenceRun &Run : Runs)
    for (uint64_t I = 0; I < Run.Count; ++I)
      Offsets.push_back(Run.Offset + (I * Run.Stride));
  sort(Offsets);
  SmallVector<Constant *> Cases;
  for (auto [Offset, Layout] : Nested)
    Cases.push_back(ConstantStruct::getAnon(
        {Half(0), Half(1), Half(0), Half(UINT8_MAX), Word(Offset), Layout}));
  return ConstantStruct::get(
      layoutType(Context), Half(Size), Half(Flags), Half(Offsets.size()),
      Half(Cases.size()),
      Offsets.empty()
          ? Null
          : defineConstant(M, ConstantDataArray::get(Context, Offsets),
                           "still.offsets"),
      Cases.empty()
          ? Null
          : defineConstant(M, ConstantStruct::getAnon(Cases), "still.cases"),
      Null, Word(0));
}

Constant *markedLayout(const MDNode *Mark) {
  return Mark && Mark->getNumOperands() == 1
             ? mdconst::dyn_extract_or_null<Constant>(Mark->getOperand(0))
             : nullptr;
}

bool isRootGlobal(const GlobalVariable &Global) {
  return !Global.isConstant() && !Global.getName().starts_with("llvm.") &&
         (holdsReferences(Global.getValueType()) ||
          Global.hasMetadata(metadata::Layout));
}

} // namespace stillpoint
