#include "roots/Scalarize.h"
#include "analysis/Liveness.h"
#include "roots/Lanes.h"
#include "support/Calls.h"
#include "support/References.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace stillpoint {

/// \p C with null for each undefined reference in it.
static Constant *defineReferences(Constant *C) {
  Type *T = C->getType();
  if (!holdsReferences(T) || !isa<UndefValue, ConstantAggregate>(C))
    return C;
  if (isa<UndefValue>(C))
    return Constant::getNullValue(T);
  auto Members = map_to_vector(C->operand_values(), [](Value *Member) {
    return defineReferences(cast<Constant>(Member));
  });
  if (auto *Struct = dyn_cast<StructType>(T))
    return ConstantStruct::get(Struct, Members);
  if (auto *Array = dyn_cast<ArrayType>(T))
    return ConstantArray::get(Array, Members);
  return ConstantVector::get(Members);
}

static bool onlyRenames(const Instruction &I) {
  return isa<FreezeInst>(I) || I.isLaunderOrStripInvariantGroup();
}

static void removeUndefinedReferences(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    // A lifetime marker reads nothing, and may have poison but not null.
    for (Use &Operand : I.operands())
      if (auto *C = dyn_cast<Constant>(Operand); C && !I.isLifetimeStartOrEnd())
        Operand = defineReferences(C);
    if (isReference(I.getType()->getScalarType()) && onlyRenames(I)) {
      I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
    }
  }
}

/// Moves the phis of \p Pad behind a landing pad for each predecessor.
static void separateLandingPads(BasicBlock &Pad) {
  LandingPadInst *Original = Pad.getLandingPadInst();
  PHINode *Merged = Original->use_empty()
                        ? nullptr
                        : PHINode::Create(Original->getType(), 0, "exception");
  for (BasicBlock *From : to_vector(predecessors(&Pad))) {
    auto *Own = BasicBlock::Create(Pad.getContext(), Pad.getName(),
                                   Pad.getParent(), &Pad);
    Instruction *Copy = Original->clone();
    Copy->insertInto(Own, Own->end());
    BranchInst::Create(&Pad, Own);
    cast<InvokeInst>(From->getTerminator())->setUnwindDest(Own);
    Pad.replacePhiUsesWith(From, Own);
    if (Merged)
      Merged->addIncoming(Copy, Own);
  }
  if (Merged) {
    Merged->insertBefore(Pad.begin());
    Original->replaceAllUsesWith(Merged);
  }
  Original->eraseFromParent();
}

/// Takes the references out of \p V as soon as it exists, and puts them back at
/// each use. What stays in the stale aggregate is never looked at.
static void splitAggregate(Value *V) {
  struct Member {
    SmallVector<unsigned> Path;
    Type *Kind;
    SmallVector<Value *> Lanes;
  };
  auto Users = SmallPtrSet<User *, 8>(from_range, V->users());
  BasicBlock::iterator After = pointAfter(V);
  IRBuilder<> B(After->getParent(), After);
  SmallVector<Member> Members;
  forEachMember(V->getType(), [&](ArrayRef<unsigned> Path, Type *T) {
    if (!holdsReferences(T))
      return;
    Value *Whole = Path.empty() ? V : B.CreateExtractValue(V, Path);
    Member &M = Members.emplace_back(Member{to_vector(Path), T, {}});
    auto *Vector = dyn_cast<FixedVectorType>(T);
    for (unsigned I = 0; I < (Vector ? Vector->getNumElements() : 1); ++I)
      M.Lanes.push_back(Vector ? B.CreateExtractElement(Whole, I) : Whole);
  });

  auto Assemble = [&](const Member &M) {
    if (!M.Kind->isVectorTy())
      return M.Lanes.front();
    Value *Vector = PoisonValue::get(M.Kind);
    for (auto [Index, Lane] : enumerate(M.Lanes))
      Vector = B.CreateInsertElement(Vector, Lane, Index);
    return Vector;
  };
  rebuildAtUses(V, [&](Use &U, Instruction *Where) -> Value * {
    if (!Users.contains(U.getUser()))
      return nullptr;
    B.SetInsertPoint(Where);
    auto *Extract = dyn_cast<ExtractValueInst>(U.getUser());
    ArrayRef<unsigned> Wanted =
        Extract ? Extract->getIndices() : ArrayRef<unsigned>();
    Value *Rebuilt = V;
    for (const Member &M : Members)
      if (M.Path.empty())
        Rebuilt = Assemble(M);
      else if (ArrayRef(M.Path).take_front(Wanted.size()) == Wanted)
        Rebuilt = B.CreateInsertValue(Rebuilt, Assemble(M), M.Path);
    return Rebuilt;
  });
}

static void sinkOffset(GetElementPtrInst &Pointer) {
  const DataLayout &DL = Pointer.getDataLayout();
  APInt Total(DL.getIndexTypeSizeInBits(Pointer.getType()), 0);
  Value *From = &Pointer;
  for (GetElementPtrInst *Step = &Pointer;
       Step && Step->hasAllConstantIndices() &&
       Step->accumulateConstantOffset(DL, Total);
       Step = dyn_cast<GetElementPtrInst>(From))
    From = Step->getPointerOperand();
  if (From == &Pointer)
    return;
  rebuildAtUses(&Pointer, [&](Use &, Instruction *Where) {
    IRBuilder<> B(Where);
    return B.CreatePtrAdd(From, B.getInt(Total), Pointer.getName());
  });
  Pointer.eraseFromParent();
}

static SmallVector<Value *> findLive(Function &F,
                                     function_ref<bool(Value &)> Wanted) {
  SmallVector<Value *> Found;
  for (Argument &A : F.args())
    if (Wanted(A))
      Found.push_back(&A);
  for (Instruction &I : instructions(F))
    if (Wanted(I))
      Found.push_back(&I);
  if (Found.empty())
    return Found;
  Liveness Live(F, isRootSite);
  size_t Budget = livenessBudget(F);
  erase_if(Found,
           [&](Value *V) { return !Live.range(V, Budget).crossesAny(); });
  return Found;
}

void scalarizeRoots(Function &F) {
  removeUnreachableBlocks(F);
  removeUndefinedReferences(F);
  isolateInvokeResults(F);
  for (BasicBlock *Block : to_vector(make_pointer_range(F)))
    if (Block->isLandingPad() && any_of(Block->phis(), [](PHINode &Phi) {
          return holdsReferences(Phi.getType());
        }))
      separateLandingPads(*Block);

  for (Value *V : findLive(F, [](Value &V) {
         return holdsReferences(V.getType()) && !isReference(&V);
       }))
    splitAggregate(V);
  resolveLanes(F);

  for (Value *V : findLive(F, [](Value &V) {
         return isa<GetElementPtrInst>(V) && isReference(&V) &&
                cast<GetElementPtrInst>(V).hasAllConstantIndices();
       }))
    sinkOffset(*cast<GetElementPtrInst>(V));
}

} // namespace stillpoint
