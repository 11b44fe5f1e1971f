// Makes roots of the variables that hold references and stay in memory.
//
// The table lists those of fixed size, which are zeroed on entry. The others
// are linked in a chain as they come; see StillStackObject. A variable whose
// type does not say where its references are is ambiguous: each of its words
// keeps what it may point into alive and in place.

#include "roots/StackObjects.h"
#include "analysis/Places.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Passes.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-stack-objects"

ALWAYS_ENABLED_STATISTIC(NumStackObjects, "Variables in memory that are roots");

namespace stillpoint {

using frametable::StackObject;

static uint64_t bytesOf(const AllocaInst &Variable) {
  return Variable.getAllocationSize(Variable.getDataLayout())
      .value_or(TypeSize::getZero());
}

static void zero(IRBuilder<> &B, AllocaInst &Variable, uint64_t Bytes) {
  if (Bytes == WordBytes)
    B.CreateStore(B.getInt64(0), &Variable);
  else
    B.CreateMemSet(&Variable, B.getInt8(0), Bytes, Variable.getAlign());
}

void rootReferences(IRBuilder<> &B, AllocaInst &Variable,
                    ArrayRef<ReferenceRun> Runs) {
  markFrameObjects(Variable, map_to_vector(Runs, [](const ReferenceRun &Run) {
                     return StackObject{
                         .Start = {.Offset = static_cast<int64_t>(Run.Offset)},
                         .Count = Run.Count,
                         .Stride = Run.Stride};
                   }));
  zero(B, Variable, bytesOf(Variable));
}

void declareGCRoot(IRBuilder<> &B, AllocaInst &Slot, bool IsChain) {
  B.CreateIntrinsic(
      Intrinsic::gcroot,
      {&Slot, B.CreateIntToPtr(B.getInt64(IsChain), B.getPtrTy())});
}

bool hasAmbiguousObjects(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    return isa<AllocaInst>(I) && I.hasMetadata(metadata::Ambiguous);
  });
}

namespace {

class StackObjectRooter {
public:
  explicit StackObjectRooter(Function &F)
      : F(F), DL(F.getDataLayout()),
        HasTable(!Settings::of(*F.getParent()).hasShadowStack()) {}

  bool run() {
    const bool Hoisted = hoistStaticAllocas(F);
    copyByValArguments();
    SmallVector<std::pair<AllocaInst *, Contents>> Found;
    for (Instruction &I : instructions(F))
      if (auto *Variable = dyn_cast<AllocaInst>(&I))
        if (Contents Held = contentsOf(*Variable); Held != Contents::RawData)
          Found.emplace_back(Variable, Held);
    for (auto [Variable, Held] : Found) {
      Variable->setAlignment(std::max(Variable->getAlign(), Align(WordBytes)));
      if (Held == Contents::Ambiguous)
        setMark(*Variable, metadata::Ambiguous);
      removeLifetime(*Variable);
      if (Variable->isStaticAlloca() && HasTable)
        list(*Variable, Held);
      else
        link(*Variable, Held);
    }
    if (Chain)
      unlinkOnLeavingScopes();
    NumStackObjects += Found.size();
    return Hoisted || !Found.empty();
  }

private:
  BasicBlock::iterator entry() const {
    return F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  }

  /// The caller's copy is in no table.
  void copyByValArguments() {
    for (Argument &A : F.args()) {
      Type *T = A.getParamByValType();
      if (!T || A.use_empty() || (!holdsReferences(T) && !containsUnion(T, DL)))
        continue;
      AllocaInst *Copy = createSlot(F, T, A.getName());
      Copy->setAlignment(
          std::max(Copy->getAlign(), A.getParamAlign().valueOrOne()));
      if (containsUnion(T, DL))
        setMark(*Copy, metadata::Ambiguous);
      A.replaceAllUsesWith(Copy);
      IRBuilder<>(&*entry()).CreateMemCpy(Copy, Copy->getAlign(), &A,
                                          A.getParamAlign(), bytesOf(*Copy));
      for (CallBase *Call : callsIn(F))
        if (auto *Plain = dyn_cast<CallInst>(Call);
            Plain && Plain->getTailCallKind() == CallInst::TCK_Tail)
          Plain->setTailCall(false);
    }
  }

  /// Code generation would share its slot with other variables. Clearing a
  /// small one instead lets its objects die with it.
  static void removeLifetime(AllocaInst &Variable) {
    constexpr uint64_t Small = 64;
    uint64_t Bytes = bytesOf(Variable);
    for (User *U : to_vector(Variable.users()))
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U)) {
        Instruction *Next = Marker->getNextNode();
        while (Next->isLifetimeStartOrEnd())
          Next = Next->getNextNode();
        IRBuilder<> B(Marker);
        if (Marker->getIntrinsicID() == Intrinsic::lifetime_end && Bytes != 0 &&
            Bytes <= Small && !isa<ReturnInst>(Next))
          zero(B, Variable, Bytes);
        Marker->eraseFromParent();
      }
  }

  void list(AllocaInst &Variable, Contents Held) {
    uint64_t Words = bytesOf(Variable) / WordBytes;
    if (Words == 0)
      return;
    IRBuilder<> B(&*entry());
    if (Held == Contents::AsDeclared) {
      rootReferences(
          B, Variable,
          referenceRuns(
              Variable.getAllocatedType(), DL,
              cast<ConstantInt>(Variable.getArraySize())->getZExtValue()));
      return;
    }
    markFrameObjects(Variable,
                     {{.Contents = StackObject::Ambiguous, .Count = Words}});
    // Otherwise code generation may make it one with an incoming argument.
    zero(B, Variable, WordBytes);
  }

  void link(AllocaInst &Variable, Contents Held) {
    RuntimeBuilder B(&*entry());
    if (!Chain) {
      Chain = createSlot(F, B.getPtrTy(), "chain");
      if (HasTable)
        markFrameObjects(*Chain, {{.Contents = StackObject::Chain}});
      else
        declareGCRoot(B, *Chain, /*IsChain=*/true);
      ChainIsReady = B.CreateStore(B.getInt64(0), Chain);
    }
    bool IsStatic = Variable.isStaticAlloca();
    B.SetInsertPoint((IsStatic ? ChainIsReady : &Variable)->getNextNode());
    Type *T = Variable.getAllocatedType();
    uint64_t Each = DL.getTypeAllocSize(T);
    Value *Count = B.CreateZExtOrTrunc(Variable.getArraySize(), B.getInt64Ty());
    Value *Bytes = B.CreateMul(Count, B.getInt64(Each));
    Value *Layout = ConstantPointerNull::get(B.getPtrTy());
    if (Held == Contents::AsDeclared) {
      Module &M = *F.getParent();
      Layout = defineConstant(M, layoutValue(M, Each, referenceRuns(T, DL)),
                              "still.layout");
      B.CreateMemSet(&Variable, B.getInt8(0), Bytes, Variable.getAlign());
    } else {
      Count = B.CreateUDiv(Bytes, B.getInt64(WordBytes));
    }
    // Without the freeze, one in the entry block would be static.
    Type *Words = ArrayType::get(B.getInt8Ty(), sizeof(StillStackObject));
    AllocaInst *Node =
        IsStatic ? createSlot(F, Words, "link")
                 : B.CreateAlloca(Words, B.CreateFreeze(B.getInt64(1)));
    Node->setAlignment(Align(WordBytes));
    auto Set = [&](size_t Field, Value *V) {
      B.CreateStore(V, B.offset(Node, Field));
    };
    Set(offsetof(StillStackObject, previous),
        B.CreateLoad(B.getPtrTy(), Chain));
    Set(offsetof(StillStackObject, address), &Variable);
    Set(offsetof(StillStackObject, layout), Layout);
    Set(offsetof(StillStackObject, count), Count);
    B.CreateStore(Node, Chain);
  }

  void unlinkBelow(Instruction &Restore) {
    IRBuilder<> B(&Restore);
    Value *First = B.CreateLoad(B.getPtrTy(), Chain);
    Value *Top = B.CreatePointerCast(Restore.getOperand(0), B.getPtrTy());
    BasicBlock *Before = Restore.getParent();
    BasicBlock *Done = Before->splitBasicBlock(&Restore, "unlinked");
    auto *Test = BasicBlock::Create(F.getContext(), "unlink", &F, Done);
    auto *Step = BasicBlock::Create(F.getContext(), "unlink.next", &F, Done);
    Before->getTerminator()->setSuccessor(0, Test);
    B.SetInsertPoint(Test);
    PHINode *Node = B.CreatePHI(B.getPtrTy(), 2);
    B.CreateStore(Node, Chain);
    B.CreateCondBr(
        B.CreateAnd(B.CreateIsNotNull(Node), B.CreateICmpULT(Node, Top)), Step,
        Done);
    B.SetInsertPoint(Step);
    Node->addIncoming(First, Before);
    Node->addIncoming(B.CreateLoad(B.getPtrTy(), Node), Step);
    B.CreateBr(Test);
  }

  void unlinkOnLeavingScopes() {
    isolateInvokeResults(F);
    for (CallBase *Call : callsIn(F))
      if (Call->getIntrinsicID() == Intrinsic::stackrestore) {
        unlinkBelow(*Call);
      } else if (Call->hasFnAttr(Attribute::ReturnsTwice)) {
        IRBuilder<> B(Call);
        AllocaInst *Saved = createSlot(F, B.getPtrTy(), "chain.saved");
        B.CreateStore(B.CreateLoad(B.getPtrTy(), Chain), Saved, true);
        B.SetInsertPoint(pointAfter(Call));
        B.CreateStore(B.CreateLoad(B.getPtrTy(), Saved, true), Chain);
      }
  }

  Function &F;
  const DataLayout &DL;
  /// Otherwise the chain has them all, and is a root of the shadow stack.
  bool HasTable;
  AllocaInst *Chain = nullptr;
  Instruction *ChainIsReady = nullptr;
};

} // namespace

bool RootStackObjectsPass::transform(Function &F, FunctionAnalysisManager &) {
  return any_of(instructions(F), isSafepoint) && StackObjectRooter(F).run();
}

} // namespace stillpoint

#undef DEBUG_TYPE
