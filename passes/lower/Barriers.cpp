// Reports each write that may put a heap address where a collection would not
// otherwise look for one; contract.h has the sequences.
//
// What decides is the value, whatever its type. Nothing is reported of a value
// that is no heap address, and nothing of a place that every collection reads:
// the function's own frame, and the words of globals that the module lists.

#include "analysis/Exposure.h"
#include "analysis/Places.h"
#include "lower/HeapBuilder.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/Settings.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "stillpoint-barriers"

ALWAYS_ENABLED_STATISTIC(NumBarriers, "Write barriers inserted");

namespace stillpoint {
namespace {

/// A store, an exchange, or a vector intrinsic that does the like.
struct Write {
  Instruction *At;
  /// One address, or one for each lane.
  Value *Address;
  Value *Written;
  /// If given, false in the lanes that are left alone.
  Value *Mask = nullptr;
  /// Its block has so many writes that none is to split it.
  bool IsCrowded = false;
};

class BarrierInserter {
public:
  BarrierInserter(Function &F, OptimizationRemarkEmitter &Remarks)
      : F(F), DL(F.getDataLayout()), Chosen(Settings::of(*F.getParent())),
        Remarks(Remarks) {}

  bool run() {
    SmallVector<Write> Writes;
    SmallVector<CallInst *> Copies;
    for (Instruction &I : instructions(F))
      if (I.hasMetadata(metadata::Unguarded))
        continue;
      else if (std::optional<Write> Found = writeOf(I))
        Writes.push_back(*Found);
      else if (mayCopyAddresses(I))
        Copies.push_back(cast<CallInst>(&I));
    // Decide before any block is split, since that hides what precedes a store.
    erase_if(Writes, [&](const Write &W) { return !mayWriteAddress(W); });
    DenseMap<BasicBlock *, size_t> WritesInBlock;
    for (const Write &W : Writes)
      ++WritesInBlock[W.At->getParent()];
    for (Write &W : Writes)
      W.IsCrowded = WritesInBlock[W.At->getParent()] > 2 * MaxInlinedInBlock;
    for (const Write &W : Writes)
      guard(W);
    for (CallInst *Copy : Copies)
      guardCopy(*Copy);
    return !Writes.empty() || !Copies.empty();
  }

private:
  static std::optional<Write> writeOf(Instruction &I) {
    if (Value *Written = writtenValue(I))
      return {{&I, accessedAddress(I), Written}};
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || !Call->mayWriteToMemory() || Call->arg_size() < 2 ||
        !isa<FixedVectorType>(Call->getArgOperand(0)->getType()) ||
        !Call->getArgOperand(1)->getType()->isPtrOrPtrVectorTy())
      return std::nullopt;
    if (is_contained({Intrinsic::masked_store, Intrinsic::masked_scatter},
                     Call->getIntrinsicID()))
      return {{&I, I.getOperand(1), I.getOperand(0), I.getOperand(2)}};
    if (holdsReferences(I.getOperand(0)->getType()))
      refuse(I, describe(I) + " can be given no write barrier; use "
                              "llvm.masked.store or llvm.masked.scatter");
    return std::nullopt;
  }

  /// Copies of raw data, and of raw data alone, are intrinsics on references.
  static bool mayCopyAddresses(Instruction &I) {
    if (auto *Fill = dyn_cast<MemSetPatternInst>(&I))
      return Fill->getValue()->getType()->isIntOrPtrTy() &&
             mayBeHeapAddress(Fill->getValue()) &&
             !isInOwnFrame(Fill->getRawDest());
    auto *Copy = dyn_cast<MemTransferInst>(&I);
    const bool MayHoldAddresses =
        isHiddenWrite(&I) || (Copy && isInMemory(Copy->getRawDest()) &&
                              isRawPointer(Copy->getRawDest()) &&
                              !Copy->hasFnAttr(attribute::RawData) &&
                              !isConstantData(Copy->getRawSource()));
    return MayHoldAddresses && !isInOwnFrame(I.getOperand(0));
  }

  /// Other address spaces are the processor's segments.
  static bool isInMemory(Value *Address) {
    return Address->getType()->getPointerAddressSpace() <=
           ReferenceAddressSpace;
  }

  static bool isConstantData(Value *Address) {
    auto *Global = dyn_cast<GlobalVariable>(objectOf(Address));
    return Global && Global->isConstant();
  }

  bool mayWriteAddress(const Write &W) const {
    Type *T = W.Written->getType();
    if (isa<Constant>(W.Written) || T->isScalableTy() ||
        T->isFPOrFPVectorTy() || !isInMemory(W.Address) ||
        isInOwnFrame(W.Address))
      return false;
    if (holdsReferences(T))
      return !(isReference(T) &&
               Chosen.Encoding.isImmediate(computeKnownBits(W.Written, DL))) &&
             !stepsInPlace(W);
    if (Chosen.IsFullyTyped && !T->isPtrOrPtrVectorTy())
      return false;
    if (isPieceOfWord(T))
      return mayCopyPieceOfAddress(*W.At);
    // Preparation has made raw whatever else may be untyped.
    const bool MayBeUntyped =
        !isReference(W.Address->getType()->getScalarType()) ||
        !T->isIntOrIntVectorTy() || W.At->hasMetadata(metadata::Address);
    return MayBeUntyped && mayBeHeapAddress(W.Written) && !stepsInPlace(W);
  }

  /// True of `slot += n`, whose object the slot is known to refer to already.
  static bool stepsInPlace(const Write &W) {
    constexpr unsigned MaxDistance = 16;
    Value *Old = W.Written;
    if (auto *Step = dyn_cast<GetElementPtrInst>(Old);
        Step && Step->isInBounds())
      Old = Step->getPointerOperand();
    else if (const APInt *Offset = nullptr;
             !match(W.Written, m_Add(m_Value(Old), m_APInt(Offset))) ||
             !Offset->isSignedIntN(16))
      return false;
    auto *Load = dyn_cast<LoadInst>(Old);
    if (!Load || !isa<StoreInst>(W.At) ||
        Load->getPointerOperand() != W.Address)
      return false;
    Instruction *I = W.At;
    for (unsigned Left = MaxDistance;
         Left != 0 && I && I != Load && !isSafepoint(*I); --Left)
      I = I->getPrevNode();
    return I == Load;
  }

  /// Whether collections read the place of \p W, if need be by listing it now.
  bool isInRoot(const Write &W) const {
    if (!W.Address->getType()->isPointerTy())
      return false;
    Place Target = Place::of(W.Address, DL);
    // An interpreter's stack pointer goes round a loop.
    if (!isa<GlobalVariable>(Target.Object))
      Target = {soleObjectOf(W.Address), std::nullopt};
    auto *Global = dyn_cast<GlobalVariable>(Target.Object);
    if (!Global)
      return false;
    Type *Whole = Global->getValueType();
    if (Global->hasMetadata(metadata::Layout) ||
        (Chosen.IsFullyTyped && holdsReferences(Whole)))
      return true;
    if (Whole->isSized() && DL.getTypeAllocSize(Whole) < WordBytes &&
        !Global->isDeclaration())
      return true;
    if (!Target.Offset || *Target.Offset < 0)
      return (holdsReferences(W.Written->getType()) && holdsReferences(Whole) &&
              !containsUnion(Whole, DL) && !hasUntypedRoom(Whole, DL)) ||
             listArrayOfUnions(*Global);
    const uint64_t Begin = alignDown(*Target.Offset, WordBytes);
    const uint64_t End =
        *Target.Offset + DL.getTypeStoreSize(W.Written->getType());
    const SmallVector<ReferenceRun> Precise = certainReferences(Whole, DL);
    SmallVector<uint64_t> Others;
    for (uint64_t At = Begin; At < End; At += WordBytes)
      if (none_of(Precise,
                  [&](const ReferenceRun &Run) { return Run.contains(At); }))
        Others.push_back(At);
    if (Others.empty())
      return true;
    if (!canListAmbiguousWords(*Global, alignTo(End, WordBytes)))
      return false;
    for (uint64_t At : Others)
      listAmbiguousWords(*Global, At);
    return true;
  }

  /// Such an array is an interpreter's stack or variables. Reading it in each
  /// collection costs less than a test of each word that is copied there.
  bool listArrayOfUnions(GlobalVariable &Global) const {
    constexpr uint64_t MaxBytes = 256 << 10;
    Type *Whole = Global.getValueType();
    if (!Whole->isSized() || !containsUnion(Whole, DL))
      return false;
    const uint64_t Bytes = DL.getTypeAllocSize(Whole);
    if (Bytes == 0 || Bytes > MaxBytes ||
        !canListAmbiguousWords(Global, Bytes) ||
        !certainReferences(Whole, DL).empty())
      return false;
    listAmbiguousWords(Global, 0, Bytes / WordBytes);
    return true;
  }

  void guard(const Write &W) {
    const bool HasReferences = holdsReferences(W.Written->getType());
    const bool IsInRoot = isInRoot(W);
    if (!IsInRoot) {
      explain(*W.At, W.Address);
      if (HasReferences && isReference(W.Address->getType()->getScalarType()))
        logReferences(W);
      else
        noteWords(W);
    }
    // The out-of-line barrier has the same effect.
    if (HasReferences && (IsInRoot || !isRawPointer(W.Address)))
      orderAfterInitialization(*W.At);
  }

  /// Calls \p Visit with the address and the value of each member or lane.
  void
  forEachPart(const Write &W,
              function_ref<void(HeapBuilder &, Value *, Value *)> Visit) const {
    Type *Whole = W.Written->getType();
    forEachMember(Whole, [&](ArrayRef<unsigned> Path, Type *T) {
      HeapBuilder B(W.At);
      Value *Member =
          Path.empty() ? W.Written : B.CreateExtractValue(W.Written, Path);
      Value *Address =
          Path.empty() ? W.Address
                       : B.offset(W.Address, offsetOfMember(Whole, Path, DL));
      auto *Vector = dyn_cast<FixedVectorType>(T);
      if (!Vector || !(W.Mask || holdsReferences(T)))
        return Visit(B, Address, Member);
      for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
        B.SetInsertPoint(W.At);
        if (W.Mask)
          B.beginUsually(B.CreateExtractElement(W.Mask, Lane), "lane");
        Visit(B,
              Address->getType()->isVectorTy()
                  ? B.CreateExtractElement(Address, Lane)
                  : B.offset(Address, Lane * DL.getTypeStoreSize(
                                                 Vector->getElementType())),
              B.CreateExtractElement(Member, Lane));
      }
    });
  }

  void logReferences(const Write &W) const {
    forEachPart(W, [&](HeapBuilder &B, Value *Slot, Value *Part) {
      if (isReference(Part) && W.IsCrowded && !Chosen.IsFullyTyped)
        B.noteSlot(Slot);
      else if (isReference(Part))
        B.logReference(Slot, Part, /*MayBeForeign=*/!Chosen.IsFullyTyped);
    });
  }

  void noteWords(const Write &W) const {
    forEachPart(W, [&](HeapBuilder &B, Value *Address, Value *Part) {
      Value *MayMatter = B.mayHoldAddress(Part);
      if (!MayMatter)
        return;
      B.beginRarely(MayMatter, "address");
      for (uint64_t At : HeapBuilder::offsetsInEachWord(Part->getType(), DL))
        B.noteSlot(B.offset(Address, At));
    });
  }

  void guardCopy(CallInst &Copy) {
    Value *To = Copy.getArgOperand(0);
    Value *From = Copy.getArgOperand(1);
    Value *Length = Copy.getArgOperand(2);
    if (auto *Global = dyn_cast<GlobalVariable>(objectOf(To));
        Global &&
        (Global->hasMetadata(metadata::Layout) || Chosen.IsFullyTyped))
      return orderAfterInitialization(Copy);
    HeapBuilder B(Copy.getNextNode());
    if (isa<MemSetPatternInst>(Copy)) {
      B.callDirectly(
          RuntimeFunction::still_note_range,
          {To, B.CreateMul(Length, ConstantInt::get(
                                       Length->getType(),
                                       DL.getTypeAllocSize(From->getType())))});
      return;
    }
    auto *Bytes = dyn_cast<ConstantInt>(Length);
    if (Bytes && Bytes->getValue().ule(MaxBytesCopiedAsWords))
      return guardShortCopy(Copy, Bytes->getZExtValue());
    explain(Copy, To);
    orderAfterInitialization(Copy);
    // The runtime moves whole words, as a concurrent marker needs.
    B.SetInsertPoint(&Copy);
    if (isHiddenWrite(&Copy)) {
      B.callDirectly(RuntimeFunction::still_move_range, {To, From, Length});
      Copy.eraseFromParent();
      return;
    }
    Instruction *Inside = nullptr;
    Instruction *Outside = nullptr;
    hoistStaticAllocas(F);
    SplitBlockAndInsertIfThenElse(B.isInHeap(To), &Copy, &Inside, &Outside);
    HeapBuilder(Inside).callDirectly(RuntimeFunction::still_move_range,
                                     {To, From, Length});
    Copy.moveBefore(Outside->getIterator());
    Copy.setTailCall(false);
    HeapBuilder(Outside).callDirectly(RuntimeFunction::still_note_range,
                                      {To, Length});
  }

  /// Looks at each word before the copy is made. One that is not aligned can
  /// only be a piece of an address.
  void guardShortCopy(CallInst &Copy, uint64_t Bytes) {
    for (uint64_t At = 0; At < Bytes;) {
      const uint64_t Size = std::min(WordBytes, bit_floor(Bytes - At));
      HeapBuilder B(&Copy);
      Value *Word = B.CreateAlignedLoad(
          B.getIntNTy(Size * 8), B.offset(Copy.getArgOperand(1), At), Align(1));
      // A struct's padding may be undefined.
      const Write Part{&Copy, B.offset(Copy.getArgOperand(0), At),
                       B.CreateFreeze(Word)};
      if (!isInRoot(Part))
        noteWords(Part);
      At += Size;
    }
    explain(Copy, Copy.getArgOperand(0));
    orderAfterInitialization(Copy);
  }

  /// A thread that reads the reference must find the header and fields, even in
  /// a racy program. The write is a release, so those stores precede it. The
  /// reader's accesses depend on the loaded address, which orders them on Arm.
  static void orderAfterInitialization(Instruction &At) {
    RuntimeBuilder B(&At);
    auto *Store = dyn_cast<StoreInst>(&At);
    // Where the processor keeps stores in order, only LLVM needs telling.
    if (B.target().StoresAreOrdered)
      B.CreateFence(AtomicOrdering::Release, SyncScope::SingleThread);
    else if (!Store || !isReference(Store->getValueOperand()) ||
             Store->getAlign() < WordBytes)
      B.CreateFence(AtomicOrdering::Release);
    else if (!isReleaseOrStronger(Store->getOrdering()))
      Store->setAtomic(AtomicOrdering::Release);
  }

  void explain(Instruction &At, Value *Address) {
    ++NumBarriers;
    Remarks.emit([&] {
      OptimizationRemarkMissed Remark(DEBUG_TYPE, "BarrierStayed", &At);
      Remark << "the write has a barrier because ";
      if (!isReference(Address))
        return Remark << "it may put a heap address in untyped memory";
      Value *Object = objectOf(Address);
      // Inline allocation has made the object from the cursor.
      if (isa<IntToPtrInst>(Object))
        return Remark << "a safepoint or a branch may lie between it and its "
                         "object's allocation";
      return Remark << "its object, "
                    << ore::NV("Object", describeValue(*Object))
                    << ", may be old";
    });
  }

  static constexpr uint64_t MaxBytesCopiedAsWords = 64;

  Function &F;
  const DataLayout &DL;
  const Settings Chosen;
  OptimizationRemarkEmitter &Remarks;
};

} // namespace

// A module pass, since it lists words of globals and defines a function.
bool InsertBarriersPass::transform(Module &M, ModuleAnalysisManager &Analyses) {
  bool Changed = false;
  for (Function *F : pendingFunctions(M))
    Changed |= BarrierInserter(
                   *F, functionAnalyses(M, Analyses)
                           .getResult<OptimizationRemarkEmitterAnalysis>(*F))
                   .run();
  return Changed;
}

} // namespace stillpoint

#undef DEBUG_TYPE
