// Makes every loop and recursion reach a safepoint in bounded time.
//
// A poll compares the stack pointer with a limit that a stop raises, so it also
// finds stack overflow. One precedes a call that may recurse, which leaves the
// base case free. A loop gets one unless each trip passes a check anyway, or
// all its trips together are short.

#include "analysis/Places.h"
#include "lower/StripMine.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Library.h"
#include "support/Passes.h"
#include "support/Runtime.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-polls"

ALWAYS_ENABLED_STATISTIC(NumPolls, "Polls inserted");
ALWAYS_ENABLED_STATISTIC(NumLoopsInStrips, "Loops that poll between strips");

namespace stillpoint {
namespace {

/// The instructions that may run between two polls: some microseconds' worth.
constexpr uint64_t MaxUnpolledWork = 1 << 15;

using ComponentMap = DenseMap<const Function *, unsigned>;

class PollPlanner {
public:
  PollPlanner(Function &F, const ComponentMap &Components,
              FunctionAnalysisManager &Analyses)
      : F(F), Components(Components), Analyses(Analyses) {}

  bool run() {
    const bool Hoisted = hoistStaticAllocas(F);
    planStackChecks();
    planLoops();
    for (auto [Plan, Trips] : Strips)
      Polls.push_back(stripMine(Plan, Trips));
    for (Instruction *Where : Polls) {
      RuntimeBuilder B(Where);
      B.beginRarely(B.CreateICmpULT(
                        B.stackPointer(),
                        B.loadThread(ThreadField::StackLimit, B.getInt64Ty())),
                    "poll");
      if (Value *Trips = TripsAt.lookup(Where))
        B.beginRarely(B.CreateIsNull(B.CreateAnd(Trips, WordBytes - 1)),
                      "whole");
      B.callDirectly(RuntimeFunction::still_poll_stub);
    }
    NumPolls += Polls.size();
    NumLoopsInStrips += Strips.size();
    return Hoisted || !Polls.empty();
  }

private:
  DominatorTree &dominators() {
    return Analyses.getResult<DominatorTreeAnalysis>(F);
  }

  void explain(Instruction &Where, StringRef Reason) {
    Analyses.getResult<OptimizationRemarkEmitterAnalysis>(F).emit([&] {
      return OptimizationRemarkMissed(DEBUG_TYPE, "PollStayed", &Where)
             << "there is a poll because " << Reason;
    });
  }

  bool mayRecurse(const CallBase &Call) const {
    CallKind Kind = classifyCall(Call);
    if (Kind != CallKind::Managed && Kind != CallKind::Unknown)
      return false;
    const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    return !Callee || !Callee->hasExactDefinition() ||
           Callee != Call.getCalledFunction() ||
           Components.lookup(Callee) == Components.lookup(&F);
  }

  static bool takesMuchStack(const Instruction &I) {
    constexpr uint64_t Much = 4096;
    const auto *Variable = dyn_cast<AllocaInst>(&I);
    if (!Variable)
      return false;
    std::optional<TypeSize> Bytes =
        Variable->getAllocationSize(I.getDataLayout());
    return !Variable->isStaticAlloca() || Bytes->getKnownMinValue() > Much;
  }

  static bool checksForStop(Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call &&
           (Allocation::match(&I) || classifyCall(*Call) == CallKind::Native);
  }

  /// The stack pointer moves only at allocas, so one check serves all the calls
  /// that it dominates. A jump takes no stack, so an allocation will do for it.
  void planStackChecks() {
    enum Seen : uint8_t { Nothing, StopCheck, StackCheck };
    SmallVector<std::pair<DomTreeNode *, Seen>> Pending = {
        {dominators().getRootNode(), Nothing}};
    while (!Pending.empty()) {
      auto [Node, Passed] = Pending.pop_back_val();
      bool NeedsPoll = false;
      for (Instruction &I : *Node->getBlock()) {
        auto *Call = dyn_cast<CallBase>(&I);
        Seen Needed = Call && Call->isMustTailCall() ? StopCheck : StackCheck;
        if ((NeedsPoll && !isa<AllocaInst>(I)) ||
            (Call && Passed < Needed && mayRecurse(*Call))) {
          explain(I, NeedsPoll ? "it follows a large variable or a setjmp"
                               : "the call may recurse");
          Polls.push_back(&I);
          Checked.insert(I.getParent());
          Passed = StackCheck;
          NeedsPoll = false;
        }
        if (checksForStop(I)) {
          Checked.insert(I.getParent());
          Passed = std::max(Passed, StopCheck);
        }
        // A longjmp may make a loop of what follows a setjmp.
        NeedsPoll |=
            takesMuchStack(I) ||
            (isa<CallInst>(I) && Call->hasFnAttr(Attribute::ReturnsTwice));
      }
      for (DomTreeNode *Child : Node->children())
        Pending.emplace_back(Child, Passed);
    }
  }

  bool isCheckedOnEveryTrip(const BasicBlock *Latch, const BasicBlock *Header) {
    if (!dominators().dominates(Header, Latch))
      return Checked.contains(Header);
    for (DomTreeNode *Node = dominators().getNode(Latch);;
         Node = Node->getIDom()) {
      if (Checked.contains(Node->getBlock()))
        return true;
      if (Node->getBlock() == Header)
        return false;
    }
  }

  /// An upper bound on the unpolled work of one trip round \p L.
  uint64_t workPerTrip(const Loop &L) const {
    uint64_t Work = 0;
    for (const BasicBlock *Block : L.blocks())
      for (const Instruction &I : *Block)
        Work += isSafepoint(I) ? MaxUnpolledWork : 1;
    for (const Loop *Inner : L)
      Work += UnpolledWork.lookup(Inner);
    return Work;
  }

  /// True if \p L needs no poll in its body.
  bool boundCountedLoop(Loop &L, LoopInfo &Loops) {
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    uint64_t Work = workPerTrip(L);
    uint64_t Trips = Evolution.getSmallConstantMaxTripCount(&L);
    if (Trips != 0 && Trips * Work <= MaxUnpolledWork) {
      UnpolledWork[&L] = Trips * Work;
      return true;
    }
    // One comparison is lost in a long body, and a search often ends too soon
    // to repay the setting up.
    constexpr uint64_t LongBody = 128;
    if (!L.isInnermost() || Work > LongBody || !L.getExitingBlock() ||
        F.hasOptSize())
      return false;
    std::optional<StripPlan> Plan =
        planStrips(L, dominators(), Loops, Evolution);
    if (Plan) {
      explain(
          *Plan->Latch->getTerminator(),
          "the loop may be long; it runs in strips, and polls between them");
      Strips.emplace_back(*Plan, bit_floor(MaxUnpolledWork / Work));
      UnpolledWork[&L] = MaxUnpolledWork;
    }
    return Plan.has_value();
  }

  /// Such a loop may have half moved a reference, unless it has made a multiple
  /// of eight trips. A strip always has.
  static bool copiesPieces(const Loop &L) {
    return any_of(L.blocks(), [](BasicBlock *Block) {
      return any_of(*Block, [](Instruction &I) {
        return mayCopyPieceOfAddress(I) && !isa<AllocaInst>(accessedAddress(I));
      });
    });
  }

  static Value *countTrips(const Loop &L) {
    BasicBlock *Header = L.getHeader();
    IRBuilder<> B(Header, Header->begin());
    PHINode *Trips = B.CreatePHI(B.getInt32Ty(), 2, "trips");
    B.SetInsertPoint(Header->getFirstInsertionPt());
    Value *Next = B.CreateAdd(Trips, B.getInt32(1));
    for (BasicBlock *From : predecessors(Header))
      Trips->addIncoming(L.contains(From) ? Next : B.getInt32(0), From);
    return Trips;
  }

  void planLoops() {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
    FindFunctionBackedges(F, BackEdges);
    if (BackEdges.empty())
      return;
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    sort(BackEdges, [&](const auto &A, const auto &B) {
      return Loops.getLoopDepth(A.second) > Loops.getLoopDepth(B.second);
    });
    SmallPtrSet<const BasicBlock *, 8> Bounded;
    for (auto [Latch, Header] : BackEdges) {
      if (Bounded.contains(Header) || isCheckedOnEveryTrip(Latch, Header))
        continue;
      if (Loop *L = Loops.getLoopFor(Header);
          L && L->getHeader() == Header && L->contains(Latch) &&
          !F.hasOptNone() && boundCountedLoop(*L, Loops)) {
        Bounded.insert(Header);
        continue;
      }
      // A pad must first read its exception.
      auto *Block =
          const_cast<BasicBlock *>(Header->isEHPad() ? Latch : Header);
      Polls.push_back(Header->isEHPad() ? Block->getTerminator()
                                        : &*Block->getFirstInsertionPt());
      explain(*Polls.back(),
              "the loop may be long, and some trips round it do not allocate");
      if (Loop *L = Loops.getLoopFor(Block); L && L->getHeader() == Header &&
                                             !Header->isEHPad() &&
                                             copiesPieces(*L))
        TripsAt[Polls.back()] = countTrips(*L);
      Checked.insert(Block);
    }
  }

  Function &F;
  const ComponentMap &Components;
  FunctionAnalysisManager &Analyses;
  SmallVector<Instruction *> Polls;
  /// The polls that wait for a multiple of eight of these trips.
  DenseMap<Instruction *, Value *> TripsAt;
  SmallVector<std::pair<StripPlan, uint64_t>> Strips;
  /// The blocks that notice a request to stop.
  SmallPtrSet<const BasicBlock *, 16> Checked;
  DenseMap<const Loop *, uint64_t> UnpolledWork;
};

} // namespace

bool PlacePollsPass::transform(Module &M, ModuleAnalysisManager &Analyses) {
  CallGraph Calls(M);
  // So that the walk reaches functions that nothing calls.
  for (Function &F : M)
    Calls.getExternalCallingNode()->addCalledFunction(nullptr, Calls[&F]);
  ComponentMap Components;
  for (auto It = scc_begin(&Calls); !It.isAtEnd(); ++It) {
    unsigned Number = Components.size();
    for (CallGraphNode *Node : *It)
      Components[Node->getFunction()] = Number;
  }
  FunctionAnalysisManager &PerFunction = functionAnalyses(M, Analyses);
  bool Changed = false;
  for (Function *F : pendingFunctions(M))
    if (!F->hasFnAttribute(attribute::Leaf) &&
        !replacesLibraryLeaf(*F, PerFunction)) {
      Changed |= PollPlanner(*F, Components, PerFunction).run();
      PerFunction.invalidate(*F, PreservedAnalyses::none());
    }
  return Changed;
}

} // namespace stillpoint

#undef DEBUG_TYPE
