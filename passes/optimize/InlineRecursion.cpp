// Makes fewer recursive calls, which LLVM's inliner leaves alone.
//
// A small function is inlined into itself once. Then each recursive call that
// remains first tests for the callee's base cases: half the calls over a tree
// are on its leaves, and those then save no registers and need no poll.

#include "optimize/Tidy.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Passes.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-inline-recursion"

ALWAYS_ENABLED_STATISTIC(NumRecursionsInlined,
                         "Functions with recursive calls inlined");

namespace stillpoint {

/// In instructions: what inlining a function into itself may add, what the
/// tests for base cases may take on any path, and what one base case may take.
static constexpr unsigned MaxSelfGrowth = 150;
static constexpr unsigned MaxTestSize = 12;
static constexpr unsigned MaxBaseCaseSize = 12;

static bool mayBeCopied(Function &F) {
  return shouldRun(F) && F.hasExactDefinition() && !F.isVarArg() &&
         !F.hasOptSize() && !F.hasFnAttribute(Attribute::NoInline) &&
         !F.isPresplitCoroutine() &&
         none_of(F.args(),
                 std::mem_fn(&Argument::hasPointeeInMemoryValueAttr)) &&
         none_of(instructions(F), IsaPred<AllocaInst>);
}

/// The calls of \p Callee that take stack. Inlining at an invoke would make
/// invokes of allocations.
static SmallVector<CallInst *> nestedCalls(Function &Caller, Function &Callee) {
  SmallVector<CallInst *> Found;
  for (CallBase *Site : callsIn(Caller))
    if (auto *Call = dyn_cast<CallInst>(Site);
        Call && Call->getCalledFunction() == &Callee && !Call->isNoInline() &&
        !Call->isMustTailCall() && !isInTailPosition(*Call))
      Found.push_back(Call);
  return Found;
}

static Function *copyOf(Function &F) {
  ValueToValueMapTy Copies;
  return CloneFunction(&F, Copies);
}

static void inlineInstead(ArrayRef<CallInst *> Calls, Function &Body) {
  for (CallInst *Call : Calls) {
    Function *Original = Call->getCalledFunction();
    Call->setCalledFunction(&Body);
    InlineFunctionInfo Unused;
    if (!InlineFunction(*Call, Unused).isSuccess())
      Call->setCalledFunction(Original);
  }
}

static unsigned sizeOfBody(const BasicBlock &Block) {
  return std::distance(Block.getFirstNonPHIIt(), Block.end());
}

namespace {

/// Cuts a copy of a function down to its base cases. The other paths, which
/// have had no effect yet, start again in the original.
class BaseCases {
public:
  BaseCases(Function &Original, Function &Copy) : Copy(Copy) {
    Restart = BasicBlock::Create(Copy.getContext(), "recur", &Copy);
    IRBuilder<> B(Restart);
    if (DISubprogram *Scope = Copy.getSubprogram())
      B.SetCurrentDebugLocation(
          DILocation::get(Copy.getContext(), Scope->getLine(), 0, Scope));
    CallInst *Call = B.CreateCall(
        &Original, SmallVector<Value *>(make_pointer_range(Copy.args())));
    Call->setCallingConv(Original.getCallingConv());
    Call->setAttributes(abiAttributes(
        Copy.getContext(), Original.getAttributes(), Original.arg_size()));
    B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  }

  /// False if there are none.
  bool cut() {
    bool Found = keepTests(Copy.getEntryBlock(), MaxTestSize);
    removeUnreachableBlocks(Copy);
    return Found;
  }

private:
  static bool returnsSoon(BasicBlock *Block) {
    for (unsigned Size = 0; Block; Block = Block->getSingleSuccessor()) {
      Size += sizeOfBody(*Block);
      if (Size > MaxBaseCaseSize || any_of(*Block, [](Instruction &I) {
            return isa<CallBase>(I) && !isa<IntrinsicInst>(I) &&
                   !Allocation::match(&I);
          }))
        return false;
      if (isa<ReturnInst>(Block->getTerminator()))
        return true;
    }
    return false;
  }

  /// Whether \p Block has no effect and leads to a base case.
  bool keepTests(BasicBlock &Block, unsigned Budget) {
    Instruction *Test = Block.getTerminator();
    unsigned Size = sizeOfBody(Block);
    if (!isa<BranchInst, SwitchInst>(Test) || Size > Budget ||
        !Seen.insert(&Block).second || any_of(Block, [](Instruction &I) {
          return I.mayHaveSideEffects() ||
                 (isa<CallBase>(I) && !isHeaderQuery(I));
        }))
      return false;
    bool Found = false;
    for (unsigned Edge = 0; Edge < Test->getNumSuccessors(); ++Edge) {
      BasicBlock *Next = Test->getSuccessor(Edge);
      if (returnsSoon(Next) || keepTests(*Next, Budget - Size)) {
        Found = true;
      } else {
        Next->removePredecessor(&Block, /*KeepOneInputPHIs=*/true);
        Test->setSuccessor(Edge, Restart);
      }
    }
    return Found;
  }

  Function &Copy;
  BasicBlock *Restart;
  SmallPtrSet<BasicBlock *, 8> Seen;
};

} // namespace

/// \p Cycle holds functions that call each other.
static void inlineWithin(ArrayRef<Function *> Cycle,
                         SmallSetVector<Function *, 8> &Changed) {
  SmallPtrSet<Function *, 8> Members(from_range, Cycle);
  for (Function *F : Cycle) {
    SmallSetVector<Function *, 4> Callers;
    for (User *U : F->users())
      if (auto *Call = dyn_cast<CallInst>(U);
          Call && Members.contains(Call->getFunction()))
        Callers.insert(Call->getFunction());
    // Only a copy, which does not call itself, can pass this test.
    Function *Copy = copyOf(*F);
    scope_exit Erase([Copy] { Copy->eraseFromParent(); });
    if (!isInlineViable(*Copy).isSuccess())
      continue;
    SmallVector<CallInst *> Own = nestedCalls(*F, *F);
    if (!Own.empty() &&
        Own.size() * F->getInstructionCount() <= MaxSelfGrowth) {
      inlineInstead(Own, *Copy);
      Changed.insert(F);
    }
    if (BaseCases(*F, *Copy).cut())
      for (Function *Caller : Callers) {
        inlineInstead(nestedCalls(*Caller, *F), *Copy);
        Changed.insert(Caller);
      }
  }
}

bool InlineRecursionPass::transform(Module &M,
                                    ModuleAnalysisManager &Analyses) {
  SmallVector<SmallVector<Function *>> Cycles;
  CallGraph &Calls = Analyses.getResult<CallGraphAnalysis>(M);
  for (auto It = scc_begin(&Calls); !It.isAtEnd(); ++It)
    if (It.hasCycle()) {
      Cycles.emplace_back();
      for (CallGraphNode *Node : *It)
        if (Function *F = Node->getFunction(); F && mayBeCopied(*F))
          Cycles.back().push_back(F);
    }
  SmallSetVector<Function *, 8> Changed;
  for (ArrayRef<Function *> Cycle : Cycles)
    inlineWithin(Cycle, Changed);
  for (Function *F : Changed)
    tidy(*F, functionAnalyses(M, Analyses));
  NumRecursionsInlined += Changed.size();
  return !Changed.empty();
}

} // namespace stillpoint

#undef DEBUG_TYPE
