// Rewrites each safepoint that references are live across to a statepoint.
//
// Every root first goes to a stack slot, which makes the rewrite local: load
// before the call, relocate and store after it. The slots of roots that may
// live in registers are then promoted again.
//
// A call with no root to list stays as it is, so tail calls stay jumps. So does
// one that a statepoint cannot express; its roots are in the function's array.
// The table describes these calls too.

#include "roots/Keepers.h"
#include "roots/StackObjects.h"
#include "support/Calls.h"
#include "support/Marks.h"
#include "support/References.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Statepoint.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-keep-roots"

ALWAYS_ENABLED_STATISTIC(NumStatepoints, "Calls that became statepoints");

namespace stillpoint {

bool canBeStatepoint(const CallBase &Call) {
  return !Call.getFunctionType()->isVarArg() && !Call.hasOperandBundles() &&
         isReturnedInRegisters(Call.getType(), *Call.getModule());
}

namespace {

class StatepointRewriter {
public:
  StatepointRewriter(Function &F, const RootPlan &Plan)
      : F(F), Plan(Plan), Reference(referenceType(F.getContext())) {}

  void run() {
    std::vector<SmallVector<Listed>> ListedAt(Plan.Sites.size());
    createSlots();
    for (const Root &R : Plan.Roots) {
      keepInSlot(R.Reference, SlotOf[R.Reference]);
      if (R.Home != RootHome::Array)
        for (unsigned Site : R.Sites)
          ListedAt[Site].push_back(
              {R.Home, SlotOf[R.Reference], SlotOf.lookup(R.Base)});
    }
    for (auto [Site, Roots] : zip(Plan.Sites, ListedAt))
      if (!Roots.empty() || (Site->hasFnAttr(attribute::Safepoint) &&
                             canBeStatepoint(*Site) && !Site->isMustTailCall()))
        rewrite(*Site, Roots);
    // After a longjmp, a use that seemed to be the last may come again.
    if (!Elements.empty() && !F.callsFunctionThatReturnsTwice())
      clearAfterLastUse(F, Elements);
    // CodeGenPrepare would sink these too, but in quadratic time.
    for (Value *Element : Elements) {
      auto *Address = cast<Instruction>(Element);
      rebuildAtUses(Address, [&](Use &, Instruction *Where) {
        return IRBuilder<>(Where).Insert(Address->clone());
      });
      Address->eraseFromParent();
    }
    DominatorTree Dominators(F);
    PromoteMemToReg(Promotable, Dominators);
  }

private:
  struct Listed {
    RootHome Home;
    Value *Slot;
    Value *BaseSlot;
  };

  void createSlots() {
    for (const Root &R : Plan.Roots)
      if (R.Home != RootHome::Array) {
        AllocaInst *Slot = createSlot(F, Reference, R.Reference->getName());
        SlotOf[R.Reference] = Slot;
        if (R.Home == RootHome::Register)
          Promotable.push_back(Slot);
      }
    uint64_t Count = Plan.Roots.size() - SlotOf.size();
    if (Count == 0)
      return;
    AllocaInst *Array =
        createSlot(F, ArrayType::get(Reference, Count), "roots");
    // In the midst of the allocas, so that it precedes every store to a slot.
    IRBuilder<> B(Array->getNextNode());
    setMark(*Array, RootSlotsMark);
    rootReferences(B, *Array, {{0, Count}});
    for (const Root &R : Plan.Roots)
      if (R.Home == RootHome::Array) {
        Elements.push_back(B.Insert(GetElementPtrInst::CreateInBounds(
            Reference, Array, B.getInt64(Elements.size()))));
        SlotOf[R.Reference] = Elements.back();
      }
    hoistStaticAllocas(F);
  }

  void rewrite(CallBase &Call, ArrayRef<Listed> Roots) {
    assert(canBeStatepoint(Call) && "its roots belong in the array");
    ++NumStatepoints;
    // Code generation cannot take a result of no registers from a statepoint.
    if (Call.getType()->isEmptyTy()) {
      Call.replaceAllUsesWith(Constant::getNullValue(Call.getType()));
      Call.setName("");
      Call.mutateFunctionType(
          FunctionType::get(Type::getVoidTy(F.getContext()),
                            Call.getFunctionType()->params(), false));
    }
    IRBuilder<> B(&Call);
    SmallVector<Value *> Live;
    SmallDenseMap<Value *, unsigned> IndexOf;
    auto List = [&](Value *Slot) {
      if (IndexOf.try_emplace(Slot, Live.size()).second)
        Live.push_back(B.CreateLoad(Reference, Slot));
    };
    for (const Listed &R : Roots)
      if (R.Home == RootHome::Register) {
        List(R.Slot);
        if (R.BaseSlot)
          List(R.BaseSlot);
      }
    size_t Relocated = Live.size();
    for (const Listed &R : Roots)
      if (R.Home == RootHome::Slot)
        Live.push_back(R.Slot);

    // The printer takes the ID as the number of slots.
    CallBase *Token = createStatepoint(B, Call, Live.size() - Relocated, Live);
    if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
      B.SetInsertPoint(Invoke->getNormalDest()->getFirstInsertionPt());
    B.SetCurrentDebugLocation(Call.getDebugLoc());
    if (!Call.getType()->isVoidTy()) {
      CallInst *Result = B.CreateGCResult(Token, Call.getType());
      Result->addRetAttrs(AttrBuilder(
          F.getContext(), abiAttributes(F.getContext(), Call.getAttributes(), 0)
                              .getRetAttrs()));
      Result->takeName(&Call);
      Call.replaceAllUsesWith(Result);
    }
    for (const Listed &R : Roots)
      if (R.Home == RootHome::Register) {
        unsigned Index = IndexOf[R.Slot];
        B.CreateStore(
            B.CreateGCRelocate(Token, R.BaseSlot ? IndexOf[R.BaseSlot] : Index,
                               Index, Reference, R.Slot->getName()),
            R.Slot);
      }
    Call.eraseFromParent();
  }

  static CallBase *createStatepoint(IRBuilder<> &B, CallBase &Call, uint64_t ID,
                                    ArrayRef<Value *> Live) {
    FunctionCallee Callee(Call.getFunctionType(), Call.getCalledOperand());
    SmallVector<Value *> Arguments(Call.args());
    CallBase *Token = nullptr;
    if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
      Token = B.CreateGCStatepointInvoke(
          ID, 0, Callee, Invoke->getNormalDest(), Invoke->getUnwindDest(),
          ArrayRef(Arguments), std::nullopt, Live, "safepoint");
    else
      Token = B.CreateGCStatepointCall(ID, 0, Callee, ArrayRef(Arguments),
                                       std::nullopt, Live, "safepoint");
    Token->setCallingConv(Call.getCallingConv());
    AttributeList Passing =
        abiAttributes(B.getContext(), Call.getAttributes(), Call.arg_size());
    for (unsigned I = 0; I < Call.arg_size(); ++I)
      Token->addParamAttrs(
          GCStatepointInst::CallArgsBeginPos + I,
          AttrBuilder(B.getContext(), Passing.getParamAttrs(I)));
    return Token;
  }

  Function &F;
  const RootPlan &Plan;
  PointerType *Reference;
  DenseMap<Value *, Value *> SlotOf;
  SmallVector<AllocaInst *> Promotable;
  SmallVector<Value *> Elements;
};

} // namespace

void keepInStatepoints(Function &F, const RootPlan &Plan) {
  StatepointRewriter(F, Plan).run();
}

} // namespace stillpoint

#undef DEBUG_TYPE
