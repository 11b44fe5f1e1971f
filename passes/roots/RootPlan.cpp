#include "roots/RootPlan.h"
#include "analysis/BasePointers.h"
#include "analysis/Liveness.h"
#include "roots/Scalarize.h"
#include "support/References.h"
#include "support/Settings.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-keep-roots"

ALWAYS_ENABLED_STATISTIC(NumRoots,
                         "References that are live across a safepoint");

namespace stillpoint {
namespace {

/// More roots than any target has registers gain nothing from being listed,
/// and listing all of them at every site would take quadratic time and space.
constexpr unsigned MaxListedRoots = 32;

class RootPlanner {
public:
  RootPlanner(Function &F, const RootLimits &Limits)
      : F(F), Limits(Limits), Budget(livenessBudget(F)),
        Encoding(Settings::of(*F.getParent()).Encoding) {}

  RootPlan run() {
    findBases();
    Liveness Live(F, isRootSite);
    RootPlan Plan{to_vector(Live.sites()), {}};
    for (Value *V : candidates()) {
      auto [Base, PairedAt] = std::pair(Bases.lookup(V), BaseUses.lookup(V));
      if (Unmoving.contains(V))
        continue;
      LiveRange Range = Live.range(V, Base ? SIZE_MAX : Budget, PairedAt);
      if (Range.crossesAny() || !PairedAt.empty())
        Plan.Roots.push_back({V, Base ? RootHome::Register : home(Live, Range),
                              std::move(Range.Sites), Base});
    }
    relieveCrowding(Plan);
    NumRoots += Plan.Roots.size();
    assert(all_of(Plan.Roots,
                  [](const Root &R) {
                    return !R.Base || R.Home == RootHome::Register;
                  }) &&
           "a derived pointer is never in memory");
    return Plan;
  }

private:
  bool isImmediate(Value *V) const {
    return Encoding.hasImmediates() &&
           isa<IntToPtrInst, PHINode, SelectInst>(V) &&
           Encoding.isImmediate(computeKnownBits(V, F.getDataLayout()));
  }

  bool mayMove(Value *V) const {
    return !isa<Constant>(V) && !isOutsideHeap(V) && !isImmediate(V);
  }

  SmallVector<Value *> candidates() const {
    SmallVector<Value *> Found;
    auto Consider = [&](Value &V) {
      if (isReference(&V) && !V.use_empty() && mayMove(&V))
        Found.push_back(&V);
    };
    for_each(F.args(), Consider);
    for_each(instructions(F), Consider);
    append_range(Found, make_filter_range(
                            NewBases, [](Value *V) { return V->use_empty(); }));
    return Found;
  }

  RootHome home(const Liveness &Live, const LiveRange &Range) const {
    if (Range.IsTruncated || any_of(Range.Sites, [&](unsigned Index) {
          const CallBase &Site = *Live.sites()[Index];
          return Site.hasFnAttr(Attribute::ReturnsTwice) ||
                 (Limits.CanListRoots && !Limits.CanListRoots(Site));
        }))
      return RootHome::Array;
    // Relocating in a landing pad would need one pad per invoke, of token type.
    return Range.EntersLandingPad || !Limits.HasRegisters ? RootHome::Slot
                                                          : RootHome::Register;
  }

  /// Pairs each derived pointer that crosses a site with its base, or else
  /// rewrites it so that only its base and an integer do.
  void findBases() {
    BasePointers Finder(F);
    SmallVector<Value *> Derived = candidates();
    erase_if(Derived, [&](Value *V) { return !Finder.isDerived(V); });
    if (Derived.empty())
      return;
    Liveness Live(F, isRootSite);
    SmallVector<LiveRange> Ranges;
    for (Value *V : Derived)
      Ranges.push_back(Live.range(V, Budget));

    SmallVector<unsigned> Pairs(Live.sites().size());
    SmallVector<std::pair<Value *, Value *>> Recomputed;
    for (auto [V, Range] : zip(Derived, Ranges)) {
      if (!Range.crossesAny())
        continue;
      Value *Base = Finder.baseOf(V);
      if (!mayMove(Base)) {
        Unmoving.insert(V);
      } else if (Limits.HasDerivedPointers &&
                 home(Live, Range) == RootHome::Register &&
                 all_of(Range.Sites, [&](unsigned Site) {
                   return Pairs[Site]++ < MaxListedRoots / 2;
                 })) {
        Bases[V] = Base;
        NewBases.insert(Base);
        append_range(BaseUses[Base], Range.Sites);
      } else {
        Recomputed.emplace_back(V, Base);
      }
    }
    for (auto [V, Base] : Recomputed)
      recomputeAtUses(V, Base);
  }

  static void recomputeAtUses(Value *Derived, Value *Base) {
    BasicBlock::iterator After = pointAfter(Derived);
    IRBuilder<> B(After->getParent(), After);
    Value *Address = B.CreatePtrToInt(Derived, B.getInt64Ty());
    // Frozen, so that nothing recomputes it from the stale pointer.
    Value *Distance = B.CreateFreeze(
        B.CreateSub(Address, B.CreatePtrToInt(Base, B.getInt64Ty())),
        "distance");
    rebuildAtUses(Derived, [&](Use &U, Instruction *Where) -> Value * {
      B.SetInsertPoint(Where);
      return U.getUser() == Address ? nullptr : B.CreatePtrAdd(Base, Distance);
    });
  }

  /// Where there are too many, only short ranges are listed, shortest first.
  static void relieveCrowding(RootPlan &Plan) {
    constexpr size_t ShortRange = 8;
    SmallVector<Root *> Order(make_pointer_range(Plan.Roots));
    sort(Order, [](const Root *A, const Root *B) {
      return std::pair(A->Sites.size(), A) < std::pair(B->Sites.size(), B);
    });
    SmallVector<unsigned> Wanted(Plan.Sites.size());
    for (const Root &R : Plan.Roots)
      for (unsigned Site : R.Sites)
        ++Wanted[Site];
    SmallVector<unsigned> Listed(Plan.Sites.size());
    for (Root *R : Order) {
      if (R->Base || R->Home == RootHome::Array)
        continue;
      if (any_of(R->Sites, [&](unsigned Site) {
            return Listed[Site] == MaxListedRoots ||
                   (Wanted[Site] > MaxListedRoots &&
                    R->Sites.size() > ShortRange);
          }))
        R->Home = RootHome::Array;
      else
        for (unsigned Site : R->Sites)
          ++Listed[Site];
    }
  }

  Function &F;
  const RootLimits &Limits;
  size_t Budget;
  ValueEncoding Encoding;
  DenseMap<Value *, Value *> Bases;
  /// The sites at which each base is listed beside a derived pointer.
  DenseMap<Value *, SmallVector<unsigned>> BaseUses;
  SetVector<Value *> NewBases;
  SmallPtrSet<Value *, 8> Unmoving;
};

} // namespace

RootPlan planRoots(Function &F, const RootLimits &Limits) {
  scalarizeRoots(F);
  return RootPlanner(F, Limits).run();
}

void keepInSlot(Value *Reference, Value *Slot) {
  rebuildAtUses(Reference, [&](Use &, Instruction *Where) {
    return IRBuilder<>(Where).CreateLoad(Reference->getType(), Slot,
                                         Reference->getName());
  });
  if (auto *Asm = dyn_cast<CallBrInst>(Reference)) {
    for (BasicBlock *Next : successors(Asm))
      new StoreInst(Reference, Slot, Next->getFirstInsertionPt());
    return;
  }
  auto *Address = dyn_cast<GetElementPtrInst>(Slot);
  bool IsEarly = Address && isa<Argument>(Reference);
  new StoreInst(Reference, Slot, pointAfter(IsEarly ? Address : Reference));
}

void clearAfterLastUse(Function &F, ArrayRef<Value *> Slots) {
  // Strongly connected components come latest first.
  struct Component {
    bool IsCycle;
    SmallVector<BasicBlock *> Exits;
  };
  SmallVector<Component> Components;
  DenseMap<BasicBlock *, unsigned> ComponentOf;
  for (auto It = scc_begin(&F); !It.isAtEnd(); ++It) {
    SmallSetVector<BasicBlock *, 4> Exits;
    for (BasicBlock *Block : *It)
      ComponentOf[Block] = Components.size();
    for (BasicBlock *Block : *It)
      for (BasicBlock *Next : successors(Block))
        if (ComponentOf[Next] != Components.size())
          Exits.insert(Next);
    Components.push_back({It.hasCycle(), to_vector(Exits)});
  }

  constexpr size_t MaxExits = 8;
  SmallVector<std::pair<Value *, BasicBlock::iterator>> Clears;
  for (Value *Slot : Slots) {
    LoadInst *Last = nullptr;
    for (User *U : Slot->users())
      if (auto *Load = dyn_cast<LoadInst>(U))
        if (!Last || (Load->getParent() == Last->getParent()
                          ? Last->comesBefore(Load)
                          : ComponentOf[Load->getParent()] <
                                ComponentOf[Last->getParent()]))
          Last = Load;
    if (!Last)
      continue;
    const Component &Where = Components[ComponentOf[Last->getParent()]];
    if (!Where.IsCycle)
      Clears.emplace_back(Slot, pointAfter(Last));
    else
      for (BasicBlock *Exit : ArrayRef(Where.Exits).take_front(MaxExits))
        Clears.emplace_back(Slot, Exit->getFirstInsertionPt());
  }
  for (auto [Slot, Where] : Clears)
    new StoreInst(ConstantPointerNull::get(referenceType(F.getContext())), Slot,
                  Where);
}

} // namespace stillpoint

#undef DEBUG_TYPE
