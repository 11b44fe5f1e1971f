// A marker is usually just before its function, where it costs nothing. Where
// something else needs that place, it is just inside, behind a jump. Either way
// it is on the same page as the function's start, since the next page in either
// direction may be unmapped.

#include "lower/ManagedMarker.h"
#include "support/References.h"

using namespace llvm;

namespace stillpoint {

/// An upper bound on what LLVM puts before the start of \p F.
static uint64_t bytesBefore(const Function &F) {
  constexpr uint64_t LongestNop = 4;
  constexpr uint64_t TypeCheckBytes = 8;
  uint64_t Bytes =
      LongestNop * F.getFnAttributeAsParsedInteger("patchable-function-prefix");
  if (F.hasPrefixData())
    Bytes += F.getDataLayout().getTypeAllocSize(F.getPrefixData()->getType());
  for (unsigned Check :
       {LLVMContext::MD_func_sanitize, LLVMContext::MD_kcfi_type})
    if (F.hasMetadata(Check))
      Bytes += TypeCheckBytes;
  return Bytes;
}

void addManagedMarker(Function &F) {
  constexpr uint64_t TwoWords = 2 * WordBytes;
  LLVMContext &Context = F.getContext();
  const Module &M = *F.getParent();
  Constant *Marker =
      ConstantInt::get(Type::getInt64Ty(Context), STILL_MANAGED_MARKER);
  const uint64_t Before = bytesBefore(F);
  const Align Asked = F.getAlign().valueOrOne();
  // Under this flag every function is padded as if it had a type check.
  if (Before == 0 && Asked <= TwoWords && !M.getModuleFlag("kcfi")) {
    F.setPrefixData(Marker);
    F.setAlignment(Align(TwoWords));
    return;
  }
  SmallVector<Constant *> Prologue = {
      ConstantDataArray::get(Context, TargetInfo::of(M).JumpOverMarker),
      Marker};
  if (F.hasPrologueData())
    Prologue.push_back(F.getPrologueData());
  F.setPrologueData(ConstantStruct::getAnon(Prologue, /*Packed=*/true));
  F.setAlignment(std::max(Asked, Align(PowerOf2Ceil(Before + TwoWords))));
}

void branchOnManagedMarker(RuntimeBuilder &B, Value *Callee,
                           BasicBlock *Managed, BasicBlock *Native) {
  constexpr uint64_t SmallestPage = 4096;
  auto Block = [&](StringRef Name) {
    return BasicBlock::Create(B.getContext(), Name, Managed->getParent(),
                              Managed);
  };
  Value *Address = B.CreateFreeze(B.CreatePtrToInt(Callee, B.getInt64Ty()));
  auto TestAt = [&](Value *IsOnPage, uint64_t Offset, BasicBlock *Otherwise) {
    BasicBlock *Test = Block("test");
    B.CreateCondBr(IsOnPage, Test, Otherwise);
    B.SetInsertPoint(Test);
    Value *Word = B.CreateAlignedLoad(
        B.getInt64Ty(),
        B.CreateIntToPtr(B.CreateAdd(Address, B.getInt64(Offset)),
                         B.getPtrTy()),
        Align(1));
    B.CreateCondBr(B.CreateICmpEQ(Word, B.getInt64(STILL_MANAGED_MARKER)),
                   Managed, Otherwise);
    B.SetInsertPoint(Otherwise);
  };
  TestAt(B.CreateIsNotNull(B.CreateAnd(Address, SmallestPage - WordBytes)),
         -WordBytes, Block("inside"));
  Value *InPage = B.CreateAnd(Address, SmallestPage - 1);
  TestAt(B.CreateICmpULE(InPage, B.getInt64(SmallestPage - (2 * WordBytes))),
         WordBytes, Native);
}

} // namespace stillpoint
