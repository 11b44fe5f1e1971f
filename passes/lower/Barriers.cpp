// Puts the write barrier before each write that may change a reference in the
// heap; contract.h has the sequence. A raw pointer may be into the heap too.

#include "Passes.h"
#include "support/Markers.h"
#include "support/Places.h"
#include "support/Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stillpoint {
namespace {

class BarrierBuilder : public RuntimeBuilder {
public:
  using RuntimeBuilder::RuntimeBuilder;

  /// \p IsWritten, if given, is false of a lane that a mask leaves alone.
  void logSlot(Value *Slot, Value *Stored, Value *IsWritten = nullptr) {
    constexpr uint64_t SlotsPerWord = 64;
    Instruction *Write = &*GetInsertPoint();
    Value *Address = CreatePtrToInt(Slot, getInt64Ty());
    Value *Offset = heapOffset(Address);
    Value *IsInHeap = CreateICmpULT(Offset, heap(offsetof(StillHeap, size)));
    beginUsually(IsWritten ? CreateLogicalAnd(IsWritten, IsInHeap) : IsInHeap,
                 "barrier");
    Value *Index = CreateLShr(Offset, Log2_64(WordBytes));
    LoadInst *Bits = CreateLoad(
        getInt64Ty(),
        CreateGEP(getInt64Ty(),
                  CreateIntToPtr(heap(offsetof(StillHeap, logged)), getPtrTy()),
                  CreateLShr(Offset, Log2_64(WordBytes * SlotsPerWord))));
    Bits->setAtomic(AtomicOrdering::Monotonic);
    beginRarely(
        CreateIsNull(CreateAnd(
            Bits, CreateShl(getInt64(1), CreateAnd(Index, SlotsPerWord - 1)))),
        "log");
    callLeafStub("still_log_stub",
                 {Address, CreatePtrToInt(Stored, getInt64Ty())});
    SetInsertPoint(Write);
  }

  void logRange(Value *Start, Value *Bytes) {
    beginIfInHeap(Start);
    callLeaf("still_log_range", {CreatePointerCast(Start, getPtrTy()),
                                 CreateZExtOrTrunc(Bytes, getInt64Ty())});
  }

  /// Has the runtime do a copy or fill that is into the heap.
  void delegate(CallInst &Write) {
    Value *To = Write.getArgOperand(0);
    Value *Source = Write.getArgOperand(1);
    const bool IsCopy = Source->getType()->isPointerTy();
    SetInsertPoint(&Write);
    beginIfInHeap(To);
    callLeaf(IsCopy ? "still_move_range" : "still_fill_range",
             {CreatePointerCast(To, getPtrTy()),
              IsCopy ? CreatePointerCast(Source, getPtrTy())
                     : CreateZExt(Source, getInt32Ty()),
              CreateZExtOrTrunc(Write.getArgOperand(2), getInt64Ty())});
    BasicBlock *Elsewhere =
        SplitEdge(GetInsertBlock()->getSinglePredecessor(), Write.getParent());
    Write.moveBefore(Elsewhere->begin());
  }

  /// A thread that reads the reference must find the header and fields, even in
  /// a racy program. The write is a release, so those stores precede it. The
  /// reader's accesses depend on the loaded address, which orders them on Arm.
  void orderAfterInitialization(Instruction &Write) {
    SetInsertPoint(&Write);
    // x86-64 keeps stores in order, so only LLVM needs telling.
    if (module().getTargetTriple().isX86()) {
      CreateFence(AtomicOrdering::Release, SyncScope::SingleThread);
      return;
    }
    if (auto *Store = dyn_cast<StoreInst>(&Write);
        Store && isReference(Store->getValueOperand()) &&
        Store->getAlign() >= WordBytes) {
      if (!isReleaseOrStronger(Store->getOrdering()))
        Store->setAtomic(AtomicOrdering::Release);
      return;
    }
    CreateFence(AtomicOrdering::Release);
  }

private:
  void beginIfInHeap(Value *Start) {
    beginUsually(CreateICmpULT(heapOffset(CreatePtrToInt(Start, getInt64Ty())),
                               heap(offsetof(StillHeap, size))),
                 "barrier");
  }

  Value *heap(uint64_t Field) {
    Type *Words = ArrayType::get(getInt64Ty(), sizeof(StillHeap) / WordBytes);
    LoadInst *Load =
        CreateLoad(getInt64Ty(), offset(variable("still_heap", Words), Field));
    Load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(Context, {}));
    return Load;
  }

  Value *heapOffset(Value *Address) {
    return CreateSub(Address, heap(offsetof(StillHeap, base)));
  }
};

} // namespace

static bool writesReferenceLanes(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->mayWriteToMemory() && Call->arg_size() > 1 &&
         Call->getArgOperand(0)->getType()->isVectorTy() &&
         holdsReferences(Call->getArgOperand(0)->getType()) &&
         Call->getArgOperand(1)->getType()->isPtrOrPtrVectorTy();
}

/// A masked store, scatter or the like: the value, the address and the mask.
static void logLanes(BarrierBuilder &B, IntrinsicInst &Write) {
  auto *Lanes = cast<FixedVectorType>(Write.getArgOperand(0)->getType());
  Value *Address = Write.getArgOperand(1);
  Value *Mask = Write.getArgOperand(2);
  Intrinsic::ID Kind = Write.getIntrinsicID();
  if (Kind != Intrinsic::masked_store && Kind != Intrinsic::masked_scatter) {
    refuse(Write, describe(Write) + " can be given no write barrier; use "
                                    "llvm.masked.store or llvm.masked.scatter");
    return;
  }
  for (unsigned Lane = 0; Lane < Lanes->getNumElements(); ++Lane)
    B.logSlot(Kind == Intrinsic::masked_scatter
                  ? B.CreateExtractElement(Address, Lane)
                  : B.offset(Address, Lane * WordBytes),
              B.CreateExtractElement(Write.getArgOperand(0), Lane),
              B.CreateExtractElement(Mask, Lane));
}

static bool mayWriteReferences(Instruction &I) {
  Value *Written = writtenValue(I);
  return !I.hasMetadata(metadata::Initializing) &&
         (isHiddenWrite(&I) || writesReferenceLanes(I) ||
          (isa<MemSetPatternInst>(I) && isReference(I.getOperand(1))) ||
          (Written && (holdsReferences(Written->getType()) ||
                       I.hasMetadata(metadata::Union))));
}

/// Whether \p Write is a copy or fill that may be long, and that a plain call
/// could do.
static bool mayBeDelegated(const Instruction &Write) {
  constexpr uint64_t LongBytes = 32768;
  if (!isHiddenWrite(&Write) || isOutsideHeap(Write.getOperand(0)))
    return false;
  const auto *Source = dyn_cast<PointerType>(Write.getOperand(1)->getType());
  const auto *Bytes = dyn_cast<ConstantInt>(Write.getOperand(2));
  const auto *IsVolatile = dyn_cast<ConstantInt>(Write.getOperand(3));
  return (!Bytes || Bytes->getValue().ugt(LongBytes)) && IsVolatile &&
         IsVolatile->isZero() &&
         (!Source || Source->getAddressSpace() <= ReferenceAddressSpace);
}

static void insertBarrier(Instruction &Write) {
  const DataLayout &DL = Write.getDataLayout();
  BarrierBuilder B(&Write);
  if (mayBeDelegated(Write)) {
    B.orderAfterInitialization(Write);
    B.delegate(cast<CallInst>(Write));
    return;
  }
  if (writesReferenceLanes(Write)) {
    logLanes(B, cast<IntrinsicInst>(Write));
  } else if (isHiddenWrite(&Write)) {
    if (!isOutsideHeap(Write.getOperand(0)))
      B.logRange(Write.getOperand(0), Write.getOperand(2));
  } else if (auto *Fill = dyn_cast<MemSetPatternInst>(&Write)) {
    B.logRange(Fill->getRawDest(),
               B.CreateShl(Fill->getLength(), Log2_64(WordBytes)));
  } else if (Value *Address = accessedAddress(Write); !isOutsideHeap(Address)) {
    Type *T = accessedType(Write);
    Value *Stored = writtenValue(Write);
    if (isReference(T))
      B.logSlot(Address, Stored);
    else if (T->isVectorTy() && holdsReferences(T))
      for (uint64_t At = 0; At < DL.getTypeStoreSize(T); At += WordBytes)
        B.logSlot(B.offset(Address, At),
                  B.CreateExtractElement(Stored, At / WordBytes));
    else
      B.logRange(Address, B.getInt64(DL.getTypeStoreSize(T)));
  }
  if (!accessedType(Write) ||
      !isa<AllocaInst>(objectOf(accessedAddress(Write))))
    B.orderAfterInitialization(Write);
}

bool InsertBarriersPass::transform(Function &F, FunctionAnalysisManager &) {
  SmallVector<Instruction *> Writes(make_pointer_range(
      make_filter_range(instructions(F), mayWriteReferences)));
  for (Instruction *Write : Writes)
    insertBarrier(*Write);
  return !Writes.empty();
}

} // namespace stillpoint
