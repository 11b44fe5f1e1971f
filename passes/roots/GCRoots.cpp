// Keeps roots in llvm.gcroot slots, as well as that can be done: a value is in
// its slot only over the calls that it is live across, roots that are never
// live across the same call share a slot, and no slot is given what it already
// has.

#include "roots/Keepers.h"
#include "roots/StackObjects.h"
#include "support/Marks.h"
#include "support/References.h"

#include "llvm/ADT/SmallBitVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {
namespace {

class GCRootKeeper {
public:
  GCRootKeeper(Function &F, const RootPlan &Plan, bool IsInTable)
      : F(F), Plan(Plan), IsInTable(IsInTable), Taken(Plan.Sites.size()) {}

  void run() {
    SmallVector<AllocaInst *> Variables;
    SmallVector<std::pair<const Root *, AllocaInst *>> Spilled;
    SmallVector<Value *> Dedicated;
    for (const Root &R : Plan.Roots) {
      if (R.Home != RootHome::Register) {
        Dedicated.push_back(createRoot());
        keepInSlot(R.Reference, Dedicated.back());
        continue;
      }
      Variables.push_back(createSlot(F, R.Reference->getType(), ""));
      keepInSlot(R.Reference, Variables.back());
      Spilled.emplace_back(&R, Variables.back());
    }
    for (auto [R, Variable] : Spilled)
      spillAtSites(*R, *Variable);
    if (!F.callsFunctionThatReturnsTwice())
      clearAfterLastUse(F, Dedicated);
    DominatorTree Dominators(F);
    PromoteMemToReg(Variables, Dominators);
    for (StoreInst *Store : Stores)
      if (isReloadOf(Store->getValueOperand(), Store->getPointerOperand()))
        Store->eraseFromParent();
    for (AllocaInst *Slot : All)
      declare(*Slot);
  }

private:
  AllocaInst *createRoot() {
    return All.emplace_back(
        createSlot(F, referenceType(F.getContext()), "root"));
  }

  void declare(AllocaInst &Slot) {
    IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    setMark(Slot, RootSlotsMark);
    declareGCRoot(B, Slot, /*IsChain=*/false);
    if (IsInTable)
      rootReferences(B, Slot, {{0}});
    else
      B.CreateStore(Constant::getNullValue(Slot.getAllocatedType()), &Slot);
  }

  AllocaInst *sharedSlotFor(const Root &R) {
    SmallBitVector Busy(Shared.size() + 1);
    for (unsigned Site : R.Sites)
      for (unsigned Index : Taken[Site])
        Busy.set(Index);
    unsigned Free = Busy.find_first_unset();
    if (Free == Shared.size())
      Shared.push_back(createRoot());
    for (unsigned Site : R.Sites)
      Taken[Site].push_back(Free);
    return Shared[Free];
  }

  void spillAtSites(const Root &R, AllocaInst &Variable) {
    AllocaInst *Slot = sharedSlotFor(R);
    Type *Reference = Slot->getAllocatedType();
    for (unsigned Site : R.Sites) {
      IRBuilder<> B(Plan.Sites[Site]);
      Stores.push_back(B.CreateStore(B.CreateLoad(Reference, &Variable), Slot));
      B.SetInsertPoint(pointAfter(Plan.Sites[Site]));
      B.CreateStore(B.CreateLoad(Reference, Slot), &Variable);
    }
  }

  /// Since \p V has been live, no other root can have had the slot.
  static bool isReloadOf(Value *V, Value *Slot) {
    constexpr size_t MaxSources = 64;
    SmallSetVector<Value *, 8> Sources;
    Sources.insert(V);
    for (size_t I = 0; I < Sources.size(); ++I)
      if (auto *Phi = dyn_cast<PHINode>(Sources[I]); Phi && I < MaxSources)
        Sources.insert_range(Phi->incoming_values());
      else if (getLoadStorePointerOperand(Sources[I]) != Slot)
        return false;
    return true;
  }

  Function &F;
  const RootPlan &Plan;
  bool IsInTable;
  SmallVector<AllocaInst *> All;
  SmallVector<AllocaInst *> Shared;
  /// For each site, which of the shared slots are in use.
  std::vector<SmallVector<unsigned, 4>> Taken;
  SmallVector<StoreInst *> Stores;
};

} // namespace

void keepInGCRoots(Function &F, const RootPlan &Plan, bool IsInTable) {
  GCRootKeeper(F, Plan, IsInTable).run();
}

} // namespace stillpoint
