// Moves an allocation, with the stores that fill it, down to where the object
// is first needed. Paths that do not need it then allocate nothing, and the
// stores have no safepoint before them, so they need no zeroing or barrier.

#include "analysis/Builders.h"
#include "analysis/Places.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Passes.h"
#include "support/References.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-sink-allocations"

ALWAYS_ENABLED_STATISTIC(NumAllocationsSunk,
                         "Allocations moved to their first use");

namespace stillpoint {
namespace {

class AllocationSinker {
public:
  AllocationSinker(CallInst &Object, const DominatorTree &Dominators,
                   const CycleInfo &Cycles, const Builders &Effects,
                   size_t &Scanned)
      : Object(Object), Dominators(Dominators), Cycles(Cycles),
        Effects(Effects), Scanned(Scanned) {}

  bool run() {
    collectUses();
    if (!Target)
      return false;
    precedeOwner();
    // A store must be on every path to the target, or come after it.
    do
      leaveInnerCycles();
    while (any_of(Stores,
                  [&](StoreInst *Store) {
                    return !precedes(Store, Target) && needAt(Store);
                  }) ||
           stopAtObservable());
    erase_if(Stores, [&](StoreInst *S) { return !precedes(S, Target); });
    if (Target == &Object || Target->isEHPad() || Stores.size() > MaxStores)
      return false;

    sort(Stores, [&](StoreInst *A, StoreInst *B) { return precedes(A, B); });
    ++NumAllocationsSunk;
    Object.moveBefore(Target->getIterator());
    for (Instruction *Field : Fields)
      Field->moveBefore(Target->getIterator());
    for (StoreInst *Store : Stores)
      Store->moveBefore(Target->getIterator());
    return true;
  }

private:
  /// Each keeps a value live for longer.
  static constexpr size_t MaxStores = 16;

  void collectUses() {
    SmallVector<Instruction *> Pending = {&Object};
    while (!Pending.empty())
      for (Use &U : Pending.pop_back_val()->uses()) {
        auto *I = cast<Instruction>(U.getUser());
        auto *Field = dyn_cast<GetElementPtrInst>(I);
        auto *Store = dyn_cast<StoreInst>(I);
        if (!Dominators.isReachableFromEntry(U))
          continue;
        if (Field && Field->hasAllConstantIndices()) {
          Fields.push_back(Field);
          Pending.push_back(Field);
        } else if (Store && Store->isSimple() && &accessedAddress(*I) == &U) {
          Stores.push_back(Store);
        } else {
          needAt(pointOfUse(U));
        }
      }
  }

  bool precedes(Instruction *A, Instruction *B) const {
    return A->getParent() == B->getParent()
               ? A->comesBefore(B)
               : Dominators.dominates(A->getParent(), B->getParent());
  }

  /// True if that moves the target.
  bool needAt(Instruction *Point) {
    Instruction *Before = Target;
    Target =
        Target ? Dominators.findNearestCommonDominator(Target, Point) : Point;
    // Nothing may come between a tail call and its return.
    if (CallInst *Jump = Target->getParent()->getTerminatingMustTailCall();
        Jump && Jump->comesBefore(Target))
      Target = Jump;
    return Target != Before;
  }

  /// Moves the target up to something on the way that the handler for running
  /// out of memory, or a collection, could notice. True if there is any.
  bool stopAtObservable() {
    if (Object.onlyAccessesInaccessibleMemory())
      return false;
    SmallVector<Instruction *> Ends = {Target};
    SmallPtrSet<BasicBlock *, 8> Seen;
    Instruction *const Before = Target;
    while (!Ends.empty()) {
      Instruction *I = Ends.pop_back_val();
      BasicBlock *Block = I->getParent();
      for (; I && I != &Object; I = I->getPrevNode(), ++Scanned)
        if (I != Before && Effects.isObservable(*I))
          needAt(I);
      if (!I)
        for (BasicBlock *From : predecessors(Block))
          if (Dominators.isReachableFromEntry(From) && Seen.insert(From).second)
            Ends.push_back(From->getTerminator());
    }
    return Target != Before;
  }

  /// If the object is first needed to fill a newer one, it goes before that
  /// one. In its midst it would be a safepoint ahead of the other's stores, and
  /// a chain of objects would be allocated whole before any was filled.
  void precedeOwner() {
    auto *Filling = dyn_cast<StoreInst>(Target);
    if (!Filling)
      return;
    auto *Owner = dyn_cast<CallInst>(objectOf(Filling->getPointerOperand()));
    if (!Owner || !Allocation::match(Owner) ||
        Owner->getParent() != Filling->getParent() || !precedes(&Object, Owner))
      return;
    if (std::none_of(std::next(Owner->getIterator()), Filling->getIterator(),
                     isSafepoint))
      needAt(Owner);
  }

  /// One object must not become one for each trip round a loop.
  void leaveInnerCycles() {
    BasicBlock *Home = Object.getParent();
    for (const Cycle *C = Cycles.getCycle(Target->getParent());
         Target->getParent() != Home && C &&
         (!C->contains(Home) || !C->isReducible());
         C = Cycles.getCycle(Target->getParent()))
      Target = Dominators.getNode(Target->getParent())
                   ->getIDom()
                   ->getBlock()
                   ->getTerminator();
  }

  CallInst &Object;
  const DominatorTree &Dominators;
  const CycleInfo &Cycles;
  const Builders &Effects;
  /// Counts the instructions that have been looked at, for all objects.
  size_t &Scanned;
  Instruction *Target = nullptr;
  SmallVector<Instruction *> Fields;
  SmallVector<StoreInst *> Stores;
};

} // namespace

static bool sinkAllocations(Function &F, const Builders &Effects,
                            FunctionAnalysisManager &Analyses) {
  if (F.hasOptNone() || F.callsFunctionThatReturnsTwice())
    return false;
  // Latest first, so that an object follows the one that it is stored in.
  SmallVector<CallInst *> Objects;
  for (BasicBlock *Block : post_order(&F))
    for (Instruction &I : reverse(*Block))
      if (std::optional<Allocation> Object = Allocation::match(&I);
          Object && isa<CallInst>(I) && Object->inlineBytes())
        Objects.push_back(cast<CallInst>(&I));
  // Each move renumbers its block's instructions.
  constexpr size_t MaxWork = size_t{1} << 24;
  if (Objects.size() * F.getInstructionCount() > MaxWork)
    return false;
  // Objects that go a long way would take quadratic time between them.
  const size_t MaxScanned = 4096 + (4 * size_t{F.getInstructionCount()});
  size_t Scanned = 0;
  bool Changed = false;
  for (CallInst *Object : Objects)
    if (Scanned < MaxScanned)
      Changed |= AllocationSinker(
                     *Object, Analyses.getResult<DominatorTreeAnalysis>(F),
                     Analyses.getResult<CycleAnalysis>(F), Effects, Scanned)
                     .run();
  return Changed;
}

bool SinkAllocationsPass::transform(Module &M,
                                    ModuleAnalysisManager &Analyses) {
  const Builders &Effects = resultOf<BuildersAnalysis>(M, Analyses);
  bool Changed = false;
  for (Function *F : pendingFunctions(M))
    Changed |= sinkAllocations(*F, Effects, functionAnalyses(M, Analyses));
  return Changed;
}

} // namespace stillpoint

#undef DEBUG_TYPE
