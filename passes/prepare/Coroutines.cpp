// Puts the frames of managed coroutines on the heap, as objects that never move
// and are traced like any other. Stores to them get barriers as all stores
// through raw pointers do.
//
// LLVM's own passes split the coroutines, but here and now: later, the frame's
// type is gone, and the optimiser may have left derived pointers in it.
//
// A frame lives until llvm.coro.free. If the front end offers memory from the
// collected heap, it lives for as long as a reference to it does.

#include "analysis/Places.h"
#include "roots/RootPlan.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Coroutines/CoroCleanup.h"
#include "llvm/Transforms/Coroutines/CoroConditionalWrapper.h"
#include "llvm/Transforms/Coroutines/CoroEarly.h"
#include "llvm/Transforms/Coroutines/CoroInstr.h"
#include "llvm/Transforms/Coroutines/CoroSplit.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {
namespace {

/// A coroutine whose frame is allocated, with a layout yet to be filled in.
struct UnsplitCoroutine {
  Function *Ramp;
  Value *Frame;
  GlobalVariable *Layout;
};

} // namespace

static void prepareCoroutineVariables(Function &F) {
  SmallVector<AllocaInst *> Promotable;
  for (Instruction &I : instructions(F)) {
    auto *Variable = dyn_cast<AllocaInst>(&I);
    if (Variable && Variable->isStaticAlloca() && isAllocaPromotable(Variable))
      Promotable.push_back(Variable);
  }
  DominatorTree Dominators(F);
  PromoteMemToReg(Promotable, Dominators);
  // A frame's field cannot be a derived pointer.
  planRoots(F, {.HasDerivedPointers = false});
}

static bool isFromCollectedHeap(Value *Memory) {
  SmallVector<const Value *> Sources;
  getUnderlyingObjects(Memory, Sources);
  return any_of(Sources, [](const Value *V) { return isReference(V); });
}

static std::optional<UnsplitCoroutine> allocateFrame(Function &F) {
  Module &M = *F.getParent();
  SmallVector<CallBase *> Calls = callsIn(F);
  auto *Found = find_if(Calls, IsaPred<CoroBeginInst>);
  if (Found == Calls.end())
    return std::nullopt;
  auto *Begin = cast<CoroBeginInst>(*Found);
  if (!isa<CoroIdInst>(Begin->getId()) || Settings::of(M).isTablesOnly()) {
    refuse(*Begin, "a managed coroutine's frame goes on our heap, so it needs "
                   "llvm.coro.id and our collector");
    return std::nullopt;
  }
  prepareCoroutineVariables(F);
  Calls = callsIn(F);

  RuntimeBuilder B(Begin);
  Value *Offered = Begin->getMem();
  bool IsCollected = isFromCollectedHeap(Offered);
  GlobalVariable *Layout =
      defineConstant(M, layoutValue(M, 0, {}), F.getName() + ".layout");

  // Most frames die young, where they cost least to make and to write to.
  Value *Object = B.call(IsCollected ? RuntimeFunction::still_alloc_fixed
                                     : RuntimeFunction::still_alloc_object,
                         {Layout, B.getInt64(0), B.getInt64(0)});
  Value *Pin =
      IsCollected ? nullptr : B.call(RuntimeFunction::still_handle_pin, Object);
  Value *Frame = B.CreateAddrSpaceCast(Object, B.getPtrTy());
  Begin->setArgOperand(1, Frame);

  // The front end still frees what it offered, or nothing if it could ask.
  for (CallBase *Call : Calls) {
    B.SetInsertPoint(Call);
    if (isa<CoroAllocInst>(Call)) {
      Call->replaceAllUsesWith(B.getFalse());
    } else if (isa<CoroFreeInst>(Call)) {
      if (!IsCollected)
        B.call(RuntimeFunction::still_handle_free, Pin);
      Call->replaceAllUsesWith(
          IsCollected ? Constant::getNullValue(Call->getType()) : Offered);
    } else if (!Call->isLifetimeStartOrEnd()) {
      continue;
    }
    Call->eraseFromParent();
  }
  return {{&F, Frame, Layout}};
}

/// The words of a frame that may hold an address without saying so.
static SmallVector<ReferenceRun> untypedWords(StructType &Frame,
                                              ArrayRef<NestedLayout> Described,
                                              const DataLayout &DL) {
  constexpr unsigned FunctionPointers = 2;
  const StructLayout *Places = DL.getStructLayout(&Frame);
  SmallVector<ReferenceRun> Words;
  for (unsigned Index = FunctionPointers; Index < Frame.getNumElements();
       ++Index) {
    Type *T = Frame.getElementType(Index);
    const uint64_t Start = Places->getElementOffset(Index);
    if (!(mayCarryUntypedWord(T, DL) || containsUnion(T, DL)) ||
        any_of(Described,
               [&](NestedLayout Known) { return Known.Offset == Start; }))
      continue;
    const SmallVector<ReferenceRun> Precise = certainReferences(T, DL);
    for (uint64_t At = alignTo(Start, WordBytes);
         At + WordBytes <= Start + DL.getTypeAllocSize(T); At += WordBytes)
      if (none_of(Precise, [&](const ReferenceRun &Run) {
            return Run.contains(At - Start);
          }))
        Words.push_back({At});
  }
  return Words;
}

static void describeFrame(const UnsplitCoroutine &C) {
  Module &M = *C.Ramp->getParent();
  const DataLayout &DL = M.getDataLayout();
  StructType *FrameType = nullptr;
  SmallVector<NestedLayout> Unions;
  for (Instruction &I : make_early_inc_range(instructions(C.Ramp))) {
    if (auto *Field = dyn_cast<GetElementPtrInst>(&I);
        Field && Field->getPointerOperand() == C.Frame && !FrameType)
      FrameType = dyn_cast<StructType>(Field->getSourceElementType());
    if (!isAmbiguityMarker(&I))
      continue;
    APInt Offset(WordBytes * 8, 0);
    Value *Base = I.getOperand(0);
    while (auto *Step = dyn_cast<GEPOperator>(Base)) {
      if (!Step->accumulateConstantOffset(DL, Offset))
        break;
      Base = Step->getPointerOperand();
    }
    if (Base == C.Frame) {
      if (!isa<ConstantPointerNull>(I.getOperand(1)))
        Unions.push_back(
            {Offset.getZExtValue(), cast<Constant>(I.getOperand(1))});
      I.eraseFromParent();
    }
  }
  if (!FrameType || DL.getABITypeAlign(FrameType) > 2 * WordBytes) {
    refuse(*C.Ramp, "the coroutine's frame cannot be described; align its "
                    "variables to at most 16 bytes");
    return;
  }
  const uint64_t Size = DL.getTypeAllocSize(FrameType);
  unsigned Flags = STILL_LAYOUT_ALIGN_16;
  if (SmallVector<ReferenceRun> Words = untypedWords(*FrameType, Unions, DL);
      !Words.empty() && !Settings::of(M).IsFullyTyped) {
    Unions.push_back(
        {0, defineConstant(
                M, layoutValue(M, Size, Words, {}, STILL_LAYOUT_AMBIGUOUS),
                "still.layout")});
    Flags |= STILL_LAYOUT_HOLDS_AMBIGUOUS;
  }
  C.Layout->setInitializer(
      layoutValue(M, Size, certainReferences(FrameType, DL), Unions, Flags));
}

/// LLVM moves a variable into the frame, but not uses that precede the frame.
static void moveMarkersAfterBegin(Function &F) {
  SmallVector<CallBase *> Markers;
  for (CallBase *Call : callsIn(F))
    if (isAmbiguityMarker(Call)) {
      Markers.push_back(Call);
    } else if (isa<CoroBeginInst>(Call)) {
      for (CallBase *Marker : Markers)
        Marker->moveAfter(Call);
      return;
    }
}

bool SplitCoroutinesPass::transform(Module &M,
                                    ModuleAnalysisManager &Analyses) {
  SmallVector<UnsplitCoroutine> Coroutines;
  for (Function *F : freshFunctions(M))
    if (F->isPresplitCoroutine())
      if (std::optional<UnsplitCoroutine> C = allocateFrame(*F)) {
        moveMarkersAfterBegin(*F);
        Coroutines.push_back(*C);
      }
  // Callers use intrinsics too, which `llc` alone would not lower.
  if (wasRefused(M) || none_of(M, isFresh))
    return !Coroutines.empty();

  ModulePassManager Split;
  Split.addPass(CoroEarlyPass());
  Split.addPass(createModuleToPostOrderCGSCCPassAdaptor(CoroSplitPass()));
  Split.addPass(CoroCleanupPass());
  if (!Coroutines.empty())
    Analyses.invalidate(M, PreservedAnalyses::none());
  const bool Changed = !CoroConditionalWrapper(std::move(Split))
                            .run(M, Analyses)
                            .areAllPreserved();
  for (const UnsplitCoroutine &C : Coroutines)
    describeFrame(C);
  return Changed;
}

} // namespace stillpoint
