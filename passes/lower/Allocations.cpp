// Inlines allocation as a bump of the thread's cursor; see contract.h.
//
// Neighbouring allocations of constant size share one bump. Fields that are
// stored before anything could look at them are not zeroed, and stores that no
// safepoint precedes are marked as needing no barrier.

#include "analysis/FieldAccesses.h"
#include "analysis/Places.h"
#include "lower/Cursor.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-allocations"

ALWAYS_ENABLED_STATISTIC(NumAllocationsInlined, "Allocations inlined");
ALWAYS_ENABLED_STATISTIC(NumBumps, "Checks of the allocation limit");

namespace stillpoint {
namespace {

using contract::Header;
using contract::HeaderBytes;

struct SmallObject {
  Allocation Request;
  uint64_t Bytes;
  /// The bytes that the program writes before they can be seen.
  BitVector Written;
  /// The stores to it that precede the next safepoint.
  SmallVector<StoreInst *> Stores = {};
};

/// Objects with no safepoint between them.
using Neighbours = SmallVector<SmallObject>;

/// Follows a run of instructions from an allocation to the next safepoint.
class NeighbourScan {
public:
  explicit NeighbourScan(SmallVectorImpl<Neighbours> &Groups)
      : Groups(Groups) {}

  void visit(Instruction &I) {
    if (std::optional<Allocation> Request = Allocation::match(&I))
      if (std::optional<uint64_t> Bytes = Request->inlineBytes())
        return add(*Request, *Bytes);
    if (IndexOf.empty())
      return;
    if (isSafepoint(I))
      return IndexOf.clear();
    IsPrivate &= isa<GetElementPtrInst, ICmpInst>(I) ||
                 none_of(I.operands(), [&](Use &U) {
                   return isInGroup(U) &&
                          !(accessedType(I) && &accessedAddress(I) == &U);
                 });
    if (auto *Store = dyn_cast<StoreInst>(&I))
      visitStore(*Store);
    else if (isa<CallBase>(I) || I.mayWriteToMemory())
      visitOther(I);
    else if (I.mayReadFromMemory())
      IsUnseen &= IsPrivate && !isInGroup(I.getOperand(0));
  }

private:
  bool isInGroup(Value *V) const {
    while (auto *Field = dyn_cast<GetElementPtrInst>(V))
      V = Field->getPointerOperand();
    return IndexOf.contains(V);
  }

  void add(const Allocation &Request, uint64_t Bytes) {
    Total += HeaderBytes + Bytes;
    if (IndexOf.empty() || !IsUnseen || Total > STILL_MAX_INLINE_BYTES ||
        !isa<Constant>(Request.Tag) || !isa<CallInst>(Request.Call)) {
      Groups.emplace_back();
      IndexOf.clear();
      Total = HeaderBytes + Bytes;
      IsUnseen = IsPrivate = true;
    }
    IndexOf[Request.Call] = Groups.back().size();
    Groups.back().push_back({Request, Bytes, BitVector(Bytes)});
  }

  void visitStore(StoreInst &Store) {
    const DataLayout &DL = Store.getDataLayout();
    Value *Stored = Store.getValueOperand();
    Place Target = Place::of(Store.getPointerOperand(), DL);
    auto Entry = IndexOf.find(Target.Object);
    bool MayPublish =
        holdsReferences(Stored->getType()) ||
        (!IsPrivate && mayCarryUntypedWord(Stored->getType(), DL));
    if (Entry == IndexOf.end()) {
      IsUnseen &= !MayPublish;
      // Further stores need the ordering that comes with their barrier.
      if (MayPublish && !TargetInfo::of(*Store.getModule()).StoresAreOrdered)
        IndexOf.clear();
      return;
    }
    setMark(Store, metadata::Unguarded);
    Groups.back()[Entry->second].Stores.push_back(&Store);
    BitVector &Written = Groups.back()[Entry->second].Written;
    TypeSize Bytes = DL.getTypeStoreSize(Stored->getType());
    if (IsUnseen && Target.Offset && *Target.Offset >= 0 && Bytes.isFixed() &&
        *Target.Offset + Bytes <= Written.size())
      Written.set(*Target.Offset, *Target.Offset + Bytes);
  }

  void visitOther(Instruction &I) {
    if ((isHiddenWrite(&I) || isa<MemTransferInst>(I)) &&
        IndexOf.contains(objectOf(I.getOperand(0))))
      setMark(I, metadata::Unguarded);
    bool IsInert = (isa<IntrinsicInst>(I) || isHeaderQuery(I)) &&
                   !I.mayReadOrWriteMemory();
    IsUnseen &= IsInert;
  }

  SmallVectorImpl<Neighbours> &Groups;
  SmallDenseMap<Value *, unsigned> IndexOf;
  uint64_t Total = 0;
  /// Nothing has read the group's objects, or let another thread do so.
  bool IsUnseen = true;
  /// Every pointer to one of them is plainly an offset from it.
  bool IsPrivate = true;
};

class AllocationBuilder : public RuntimeBuilder {
public:
  AllocationBuilder(CallBase &Call, SmallVectorImpl<Bump> &Bumps)
      : RuntimeBuilder(&Call), Original(Call), Bumps(Bumps) {}

  void allocate(const Neighbours &Group, bool IsOutOfLine) {
    uint64_t Total = 0;
    for (const SmallObject &Object : Group)
      Total += HeaderBytes + Object.Bytes;
    Value *End = IsOutOfLine && isa<CallInst>(Original)
                     ? CreateCall(bumpFunction(), getInt64(Total))
                     : bump(getInt64(Total));
    // Code generation takes cubic time to reorder and merge a long run of
    // stores, unless they are volatile.
    constexpr uint64_t LongRunBytes = 256;
    const bool IsLong = Total > LongRunBytes;
    const bool IsZeroedAtOnce = IsLong && Group.size() > 1;
    if (IsZeroedAtOnce)
      CreateMemSet(CreateIntToPtr(CreateSub(End, getInt64(Total)), getPtrTy()),
                   getInt8(0), Total, Align(WordBytes), /*isVolatile=*/true);
    for (const SmallObject &Small : Group) {
      Total -= HeaderBytes;
      Value *Object = referenceAt(CreateSub(End, getInt64(Total)));
      Total -= Small.Bytes;
      storeHeader(Object, header(Small.Request, getInt64(Small.Bytes)))
          ->setVolatile(IsLong);
      if (!IsZeroedAtOnce)
        zeroUnwritten(Object, Small.Written, IsLong);
      if (IsLong)
        for (StoreInst *Store : Small.Stores)
          Store->setVolatile(true);
      std::optional<KnownLayout> Layout = Small.Request.knownLayout();
      if (Layout && Layout->ElementSize)
        CreateStore(Small.Request.Count, offset(Object, Layout->CountOffset));
      Object->takeName(Small.Request.Call);
      Small.Request.Call->replaceAllUsesWith(Object);
    }
    for (const SmallObject &Small : Group)
      eraseCall(*Small.Request.Call);
  }

  /// The call stays, for sizes that are too large.
  void allocateVariable(const Allocation &Request) {
    Value *Limit = getInt64(STILL_MAX_INLINE_BYTES - (3 * WordBytes));
    auto [Bytes, Factors] =
        Request.Layout ? layoutBytes(Request)
                       : std::pair(prefixBytes(Request),
                                   CreateOr(Request.References, Request.Bytes));
    Bytes = CreateAnd(CreateAdd(Bytes, getInt64(WordBytes - 1)), -WordBytes);
    Value *IsSmall =
        CreateAnd(CreateICmpULE(Bytes, Limit), CreateICmpULE(Factors, Limit));
    // The runtime exposes what needs it, where the plugin could not tell.
    if (Request.Layout && !Request.knownLayout())
      IsSmall = CreateAnd(
          IsSmall,
          CreateIsNull(CreateAnd(
              layoutField(Request.Layout, offsetof(StillLayout, flags)),
              KnownLayout::AmbiguityFlags)));
    PHINode *Result = branchAround(IsSmall);
    Value *Spare = getInt64(0);
    if (Request.Layout)
      Spare = CreateMul(
          CreateAnd(layoutField(Request.Layout, offsetof(StillLayout, flags)),
                    STILL_LAYOUT_ALIGN_16),
          getInt64(WordBytes));
    Value *End =
        bump(CreateAdd(CreateAdd(Bytes, getInt64(HeaderBytes)), Spare));
    Value *Start = CreateSub(End, Bytes);
    if (Spare != getInt64(0)) {
      // The spare word is first or last. The object overwrites the other.
      Value *Filler = getInt64(Header::filler().bits());
      storeHeader(referenceAt(CreateSub(Start, Spare)), Filler);
      storeHeader(referenceAt(End), Filler);
      Start = CreateAnd(Start, CreateNot(Spare));
    }
    Value *Object = referenceAt(Start);
    zeroVariable(Object, Bytes);
    if (Request.Layout)
      storeCount(Object, Request);
    storeHeader(Object, header(Request, Bytes));
    Result->addIncoming(Object, GetInsertBlock());
  }

private:
  static void eraseCall(CallBase &Call) {
    if (auto *Invoke = dyn_cast<InvokeInst>(&Call)) {
      BranchInst::Create(Invoke->getNormalDest(), Call.getIterator());
      Invoke->getUnwindDest()->removePredecessor(Call.getParent(), true);
    }
    Call.eraseFromParent();
  }

  /// Moves to a new path, taken in place of the call if \p IsSmall.
  PHINode *branchAround(Value *IsSmall) {
    BasicBlock *Head = Original.getParent();
    BasicBlock *Large = Head->splitBasicBlock(&Original, "large");
    BasicBlock *Join = isa<InvokeInst>(Original)
                           ? cast<InvokeInst>(Original).getNormalDest()
                           : Large->splitBasicBlock(Original.getNextNode());
    auto *Small =
        BasicBlock::Create(Context, "small", Head->getParent(), Large);
    Head->getTerminator()->eraseFromParent();
    SetInsertPoint(Head);
    CreateCondBr(IsSmall, Small, Large,
                 MDBuilder(Context).createLikelyBranchWeights());
    auto *Result = PHINode::Create(Original.getType(), 2, "", Join->begin());
    Original.replaceAllUsesWith(Result);
    Result->addIncoming(&Original, Large);
    SetInsertPoint(Small);
    SetInsertPoint(CreateBr(Join));
    return Result;
  }

  /// Takes \p Bytes, and returns the address of their end.
  Value *bump(Value *Bytes) {
    LoadInst *Cursor = loadThread(ThreadField::Cursor, getInt64Ty());
    Value *Usual = CreateAdd(Cursor, Bytes);
    Instruction *Join = beginRarely(
        CreateICmpUGT(Usual, loadThread(ThreadField::Limit, getInt64Ty())),
        "refill");
    BasicBlock *Head = GetInsertBlock()->getSinglePredecessor();
    refill(Bytes);
    Value *Refilled =
        CreateAdd(loadThread(ThreadField::Cursor, getInt64Ty()), Bytes);
    BasicBlock *Slow = GetInsertBlock();
    SetInsertPoint(Join);
    PHINode *End = CreatePHI(getInt64Ty(), 2, "end");
    End->addIncoming(Usual, Head);
    End->addIncoming(Refilled, Slow);
    Bumps.push_back({Cursor, storeThread(ThreadField::Cursor, End)});
    return End;
  }

  /// A managed function that does bump().
  Function *bumpFunction() {
    constexpr StringLiteral Name = "still.bump";
    if (Function *Known = module().getFunction(Name))
      return Known;
    const InsertPointGuard Guard(*this);
    Function *F = createFunction(
        module(), FunctionType::get(getInt64Ty(), getInt64Ty(), false), Name);
    F->setGC(StrategyName.str());
    F->addFnAttr(attribute::Glue);
    F->addFnAttr(attribute::Prepared);
    ReturnInst *Return = ReturnInst::Create(Context, F->getArg(0),
                                            BasicBlock::Create(Context, "", F));
    SetInsertPoint(Return);
    SetCurrentDebugLocation({});
    Return->setOperand(0, bump(F->getArg(0)));
    Bumps.pop_back();
    return F;
  }

  /// The handler for running out of memory may raise.
  void refill(Value *Bytes) {
    CallInst *Call = callDirectly(RuntimeFunction::still_refill_stub, Bytes);
    auto *Invoke = dyn_cast<InvokeInst>(&Original);
    if (!Invoke)
      return;
    Call->setCallingConv(CallingConv::C);
    BasicBlock *From = Call->getParent();
    BasicBlock *Pad = Invoke->getUnwindDest();
    SetInsertPoint(changeToInvokeAndSplitBasicBlock(Call, Pad)->begin());
    for (PHINode &Phi : Pad->phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(Invoke->getParent()), From);
  }

  /// Where a bare address would be an immediate, the root is a tagged one.
  Value *referenceAt(Value *Address) {
    uint64_t Tag = Settings::of(module()).Encoding.leastTag();
    Value *Tagged = Tag ? CreateAdd(Address, getInt64(Tag)) : Address;
    return offset(CreateIntToPtr(Tagged, referenceType(Context)), -Tag);
  }

  StoreInst *storeHeader(Value *Object, Value *Bits) {
    return CreateStore(Bits, offset(Object, -HeaderBytes));
  }

  void zeroUnwritten(Value *Object, const BitVector &Written, bool IsVolatile) {
    for (int Begin = Written.find_first_unset(); Begin >= 0;) {
      int End = Written.find_next(Begin);
      uint64_t First = alignDown(Begin, WordBytes);
      uint64_t Last = alignTo(End < 0 ? Written.size() : End, WordBytes);
      CreateMemSet(offset(Object, First), getInt8(0), Last - First,
                   Align(WordBytes), IsVolatile);
      Begin = Written.find_next_unset(Last - 1);
    }
  }

  /// Covers a short object with four overlapping stores, which may take in the
  /// header's word. Calling memset would cost more than all the rest.
  void zeroVariable(Value *Object, Value *Bytes) {
    constexpr uint64_t Width = 16;
    Value *Slack = CreateSub(Bytes, getInt64(Width - HeaderBytes));
    Instruction *Short = nullptr;
    Instruction *Long = nullptr;
    Instruction *Join = &*GetInsertPoint();
    SplitBlockAndInsertIfThenElse(CreateICmpULE(Slack, getInt64(3 * Width)),
                                  Join, &Short, &Long);
    SetInsertPoint(Long);
    CreateMemSet(Object, getInt8(0), Bytes, Align(WordBytes));
    SetInsertPoint(Short);
    Value *Second =
        CreateBinaryIntrinsic(Intrinsic::umin, Slack, getInt64(Width));
    for (Value *At : {static_cast<Value *>(getInt64(0)), Second,
                      CreateSub(Slack, Second), Slack})
      CreateMemSet(CreatePtrAdd(offset(Object, -HeaderBytes), At), getInt8(0),
                   Width, Align(WordBytes));
    SetInsertPoint(Join);
  }

  Value *loadLayout(Value *Layout, uint64_t Offset, Type *T) {
    if (auto *Known = dyn_cast<Constant>(Layout))
      if (Constant *Field = ConstantFoldLoadFromConstPtr(
              Known, T, APInt(64, Offset), module().getDataLayout()))
        return Field;
    return CreateLoad(T, offset(Layout, Offset));
  }

  Value *layoutField(Value *Layout, uint64_t Offset) {
    return CreateZExt(loadLayout(Layout, Offset, getInt32Ty()), getInt64Ty());
  }

  Value *elementOf(const Allocation &Request) {
    return loadLayout(Request.Layout, offsetof(StillLayout, element),
                      getPtrTy());
  }

  Value *prefixBytes(const Allocation &Request) {
    return CreateAdd(CreateMul(Request.References, getInt64(WordBytes)),
                     Request.Bytes);
  }

  /// The size, and a number that is small only if the size has not overflowed.
  std::pair<Value *, Value *> layoutBytes(const Allocation &Request) {
    Value *Element = elementOf(Request);
    Value *HasTail = CreateIsNotNull(Element);
    Value *Count = CreateSelect(HasTail, Request.Count, getInt64(0));
    Value *Each = layoutField(CreateSelect(HasTail, Element, Request.Layout),
                              offsetof(StillLayout, size));
    return {CreateAdd(layoutField(Request.Layout, offsetof(StillLayout, size)),
                      CreateMul(Count, Each)),
            Count};
  }

  /// With no tail, the count goes where the header is about to.
  void storeCount(Value *Object, const Allocation &Request) {
    Value *Offset = CreateSelect(CreateIsNotNull(elementOf(Request)),
                                 loadLayout(Request.Layout,
                                            offsetof(StillLayout, count_offset),
                                            getInt64Ty()),
                                 getInt64(-HeaderBytes));
    CreateStore(Request.Count, CreatePtrAdd(Object, Offset));
  }

  Value *header(const Allocation &Request, Value *Bytes) {
    Value *Tag = CreateShl(Request.Tag, Header::TagField.Shift);
    std::optional<KnownLayout> Layout = Request.knownLayout();
    std::optional<uint64_t> Mask =
        Layout ? Layout->referenceMask() : std::nullopt;
    if (Request.Layout && !Mask)
      return CreateAdd(CreatePtrToInt(Request.Layout, getInt64Ty()),
                       CreateOr(Tag, Header::described(0, 0).bits()));
    Value *Shape =
        Mask ? getInt64(Header::masked(0, *Mask, 0).bits())
             : CreateOr(CreateShl(Request.References, Header::RefsField.Shift),
                        Header::prefix(0, 0, 0).bits());
    return CreateAdd(CreateAdd(Bytes, getInt64(HeaderBytes)),
                     CreateOr(Shape, Tag));
  }

  CallBase &Original;
  SmallVectorImpl<Bump> &Bumps;
};

} // namespace

/// The runtime returns bare addresses, which such an encoding does not trace.
static void rootAsTagged(CallBase &Call, uint64_t Tag) {
  if (isa<InvokeInst>(Call))
    isolateInvokeResults(*Call.getFunction());
  SmallVector<Use *> Uses(make_pointer_range(Call.uses()));
  RuntimeBuilder B(&*pointAfter(&Call));
  Value *Address = B.CreatePtrToInt(&Call, B.getInt64Ty());
  Value *Object = B.offset(
      B.CreateIntToPtr(B.CreateAdd(Address, B.getInt64(Tag)), Call.getType()),
      -Tag);
  for (Use *U : Uses)
    U->set(Object);
}

static void explainAllocation(const Allocation &Object,
                              OptimizationRemarkEmitter &Remarks) {
  Remarks.emit([&] {
    const FieldAccesses Uses(Object);
    OptimizationRemarkMissed Remark(DEBUG_TYPE, "AllocationStayed",
                                    Object.Call);
    Remark << "the object is allocated because "
           << (Uses.Obstacle.empty() ? "its function was not optimised"
                                     : Uses.Obstacle);
    if (Uses.Culprit)
      Remark << " " << ore::NV("Use", describe(*Uses.Culprit));
    return Remark;
  });
}

bool InlineAllocationsPass::transform(Function &F,
                                      FunctionAnalysisManager &Analyses) {
  SmallVector<CallBase *> Calls = callsIn(F);
  erase_if(Calls, [](CallBase *Call) {
    return !callsRuntimeFunctionThat(Call, RuntimeFunctionInfo::Allocates);
  });
  if (Calls.empty())
    return false;
  auto &Remarks = Analyses.getResult<OptimizationRemarkEmitterAnalysis>(F);
  for (CallBase *Call : Calls)
    if (std::optional<Allocation> Object = Allocation::match(Call)) {
      explainAllocation(*Object, Remarks);
      ++NumAllocationsInlined;
    }

  hoistStaticAllocas(F);
  isolateInvokeResults(F);
  SmallVector<Neighbours> Groups;
  BitVector IsOutOfLine;
  for (BasicBlock &Block : F) {
    NeighbourScan Scan(Groups);
    for (Instruction &I : Block)
      Scan.visit(I);
    IsOutOfLine.resize(Groups.size(),
                       Groups.size() - IsOutOfLine.size() > MaxInlinedInBlock);
  }
  SmallVector<Bump> Bumps;
  for (auto [Index, Group] : enumerate(Groups))
    AllocationBuilder(*Group.front().Request.Call, Bumps)
        .allocate(Group, IsOutOfLine[Index]);

  uint64_t Tag = Settings::of(*F.getParent()).Encoding.leastTag();
  for (CallBase *Call : callsIn(F)) {
    if (std::optional<Allocation> Request = Allocation::match(Call))
      AllocationBuilder(*Call, Bumps).allocateVariable(*Request);
    if (Tag != 0 &&
        callsRuntimeFunctionThat(Call, RuntimeFunctionInfo::Allocates))
      rootAsTagged(*Call, Tag);
  }
  NumBumps += Bumps.size();
  forwardCursorInLoops(F, Bumps);
  return true;
}

} // namespace stillpoint

#undef DEBUG_TYPE
