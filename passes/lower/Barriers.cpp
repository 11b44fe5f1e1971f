// Puts the write barrier before each write that may change a reference in the
// heap; contract.h has the sequence. A raw pointer may be into the heap too.

#include "analysis/Places.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/Runtime.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-barriers"

ALWAYS_ENABLED_STATISTIC(NumBarriers, "Write barriers inserted");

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
    callDirectly(RuntimeFunction::still_log_stub, {Address, Stored});
    SetInsertPoint(Write);
  }

  void logRange(Value *Start, Value *Bytes) {
    beginIfInHeap(Start);
    callDirectly(RuntimeFunction::still_log_range, {Start, Bytes});
  }

  /// Has the runtime do a copy or fill that is into the heap.
  void delegate(CallInst &Write) {
    Value *To = Write.getArgOperand(0);
    Value *Source = Write.getArgOperand(1);
    const bool IsCopy = Source->getType()->isPointerTy();
    SetInsertPoint(&Write);
    beginIfInHeap(To);
    callDirectly(IsCopy ? RuntimeFunction::still_move_range
                        : RuntimeFunction::still_fill_range,
                 {To, Source, Write.getArgOperand(2)});
    BasicBlock *Elsewhere =
        SplitEdge(GetInsertBlock()->getSinglePredecessor(), Write.getParent());
    Write.moveBefore(Elsewhere->begin());
  }

  /// A thread that reads the reference must find the header and fields, even in
  /// a racy program. The write is a release, so those stores precede it. The
  /// reader's accesses depend on the loaded address, which orders them on Arm.
  void orderAfterInitialization(Instruction &Write) {
    SetInsertPoint(&Write);
    // Where the processor keeps stores in order, only LLVM needs telling.
    if (target().StoresAreOrdered) {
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

  if (!isHiddenWrite(&Write) || isOutsideHeap(Write.getOperand(0)))
    return false;
  const auto *Source = dyn_cast<PointerType>(Write.getOperand(1)->getType());
  const auto *Bytes = dyn_cast<ConstantInt>(Write.getOperand(2));
  const auto *IsVolatile = dyn_cast<ConstantInt>(Write.getOperand(3));
  return (!Bytes || Bytes->getValue().ugt(STILL_LONG_WRITE_BYTES)) &&
         IsVolatile && IsVolatile->isZero() &&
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

static void explainBarrier(Instruction &Write, Value *Address,
                           OptimizationRemarkEmitter &Remarks) {
  Remarks.emit([&] {
    Value *Object = objectOf(Address);
    OptimizationRemarkMissed Remark(DEBUG_TYPE, "BarrierStayed", &Write);
    Remark << "the write has a barrier because ";
    if (isRawPointer(Address))
      return Remark << "a raw pointer may point into the heap";
    // Inline allocation has made the object from the cursor.
    if (isa<IntToPtrInst>(Object))
      return Remark << "a safepoint or a branch may lie between it and its "
                       "object's allocation";
    return Remark << "its object, " << ore::NV("Object", describeValue(*Object))
                  << ", may be old";
  });
}

/// The address, or vector of addresses, that \p Write writes to.
static Value *destinationOf(Instruction &Write) {
  return accessedType(Write)
             ? accessedAddress(Write).get()
             : Write.getOperand(writesReferenceLanes(Write) ? 1 : 0);
}

bool InsertBarriersPass::transform(Function &F,
                                   FunctionAnalysisManager &Analyses) {
  SmallVector<Instruction *> Writes(make_pointer_range(
      make_filter_range(instructions(F), mayWriteReferences)));
  auto &Remarks = Analyses.getResult<OptimizationRemarkEmitterAnalysis>(F);
  for (Instruction *Write : Writes)
    if (Value *Address = destinationOf(*Write); !isOutsideHeap(Address)) {
      explainBarrier(*Write, Address, Remarks);
      ++NumBarriers;
    }
  for (Instruction *Write : Writes)
    insertBarrier(*Write);
  return !Writes.empty();
}

} // namespace stillpoint

#undef DEBUG_TYPE
