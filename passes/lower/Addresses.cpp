// Keeps addresses in raw pointers and integers right across safepoints.
//
// These are the addresses whose objects are not exposed, because nothing keeps
// them. One that is live across a safepoint is computed afresh from its
// reference where that is easy. Otherwise it goes in an ambiguous slot, which
// keeps its object from moving for as long as the frame lasts.

#include "analysis/AddressFlow.h"
#include "analysis/Liveness.h"
#include "support/Calls.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Settings.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace stillpoint {

/// The addresses that must be current. An integer that is only tested or
/// untagged may be as old as it likes.
static SmallVector<Instruction *> findStale(Function &F,
                                            const AddressFlow &Flow) {
  // An integer may be compared with the address of an exposed object.
  const Settings Chosen = Settings::of(*F.getParent());
  const bool MayMeetExposed = Chosen.canExpose() && !Chosen.IsFullyTyped;
  SmallVector<Value *> Pending;
  for (Instruction *V : Flow.values())
    if (V->getType()->isPtrOrPtrVectorTy() || any_of(V->users(), [&](User *U) {
          return isa<IntToPtrInst>(U) ||
                 (MayMeetExposed && isa<ICmpInst>(U) &&
                  none_of(U->operands(), IsaPred<Constant>)) ||
                 (isa<ICmpInst, BinaryOperator>(U) && !Flow.of(U) &&
                  Flow.of(U->getOperand(0)) && Flow.of(U->getOperand(1)));
        }))
      Pending.push_back(V);
  SmallPtrSet<Value *, 16> Matters(from_range, Pending);
  while (!Pending.empty())
    for (Value *Operand : cast<User>(Pending.pop_back_val())->operands())
      if (Flow.of(Operand) && Matters.insert(Operand).second)
        Pending.push_back(Operand);
  SmallVector<Instruction *> Stale;
  if (Matters.empty())
    return Stale;
  Liveness Live(F, isRootSite);
  size_t Budget = livenessBudget(F);
  copy_if(Flow.values(), std::back_inserter(Stale), [&](Instruction *V) {
    return Matters.contains(V) && Live.range(V, Budget).crossesAny();
  });
  return Stale;
}

static bool canRecompute(Instruction *V, const AddressFlow &Flow,
                         unsigned Depth = 4) {
  return exposesAddress(*V) ||
         (Depth > 0 && isa<BinaryOperator, CastInst, GetElementPtrInst>(V) &&
          all_of(V->operand_values(), [&](Value *Operand) {
            return !Flow.of(Operand) ||
                   canRecompute(cast<Instruction>(Operand), Flow, Depth - 1);
          }));
}

static Value *recompute(Instruction *V, const AddressFlow &Flow,
                        Instruction *Where) {
  Instruction *Copy = V->clone();
  for (Use &Operand : Copy->operands())
    if (Flow.of(Operand))
      Operand = recompute(cast<Instruction>(Operand), Flow, Where);
  Copy->insertBefore(Where->getIterator());
  return Copy;
}

/// Stores \p V, before \p Where, in a slot of its own.
static AllocaInst *pin(Value *V, BasicBlock::iterator Where) {
  AllocaInst *Slot = createSlot(*Where->getFunction(), V->getType(), "pin");
  setMark(*Slot, metadata::Ambiguous);
  new StoreInst(V, Slot, Where);
  return Slot;
}

static void recomputeOrPin(Function &F) {
  SmallVector<WeakTrackingVH> Replaced;
  AddressFlow Before(F);
  SmallVector<Instruction *> Stale = findStale(F, Before);
  for (Instruction *V : reverse(Stale))
    if (canRecompute(V, Before)) {
      rebuildAtUses(V, [&](Use &, Instruction *Where) {
        return recompute(V, Before, Where);
      });
      Replaced.emplace_back(V);
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);

  AddressFlow After(F);
  SmallSetVector<Instruction *, 8> Pinned;
  for (Instruction *V : findStale(F, After)) {
    Pinned.insert(V);
    // V itself may have strayed outside the object.
    Pinned.insert(After.of(V).Origin);
  }
  for (Instruction *V : Pinned)
    pin(V, pointAfter(V));
}

/// A native call's thunk pins for itself. A managed callee cannot see the
/// references that are among its variadic arguments or in raw pointers.
static bool pinArguments(CallBase &Call, const AddressFlow &Flow) {
  CallKind Kind = classifyCall(Call);
  if (Kind != CallKind::Managed &&
      (Kind != CallKind::Unknown || needsThunk(Call)))
    return false;
  SmallVector<Value *> Hidden;
  for (auto [Index, Argument] : enumerate(Call.args())) {
    Type *Copied = Call.getParamByValType(Index);
    if (isRawPointer(Argument) && Flow.of(Argument))
      Hidden.push_back(Argument);
    if (Index >= Call.getFunctionType()->getNumParams())
      append_range(Hidden,
                   Copied ? loadReferences(Argument, Copied, Call.getIterator())
                          : extractReferences(Argument, Call.getIterator()));
  }
  if (Hidden.empty())
    return false;
  if (Call.isMustTailCall()) {
    // Our collector finds it in the callee's frame.
    if (!Settings::of(*Call.getModule()).canExpose())
      refuse(Call, "no frame is left to pin " + describe(*Hidden.front()) +
                       " during a musttail call; pass it as a named reference");
    return false;
  }
  if (auto *Plain = dyn_cast<CallInst>(&Call))
    Plain->setTailCall(false);
  for (Value *V : Hidden)
    new StoreInst(Constant::getNullValue(V->getType()),
                  pin(V, Call.getIterator()), pointAfter(&Call));
  return true;
}

bool RepairAddressesPass::transform(Function &F,
                                    FunctionAnalysisManager &Analyses) {
  bool Changed = isolateInvokeResults(F);
  if (Changed)
    Analyses.invalidate(F, PreservedAnalyses::none());
  const AddressFlow &Flow = resultOf<AddressFlowAnalysis>(F, Analyses);
  for (AllocaInst *Holder : Flow.holders())
    setMark(*Holder, metadata::Ambiguous);
  for (CallBase *Call : callsIn(F))
    Changed |= pinArguments(*Call, Flow);
  if (Flow.values().empty())
    return Changed;
  recomputeOrPin(F);
  return true;
}

} // namespace stillpoint
