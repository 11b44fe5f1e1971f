// Input may have been written for LLVM's other ways of finding roots. It is
// taken back to plain IR, so that it is optimised and lowered like the rest.

#include "prepare/OtherStrategies.h"
#include "support/Calls.h"
#include "support/Diagnostics.h"
#include "support/Marks.h"
#include "support/References.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace stillpoint {

static bool hasDeoptState(CallBase &Call) {
  auto Bundle = Call.getOperandBundle(LLVMContext::OB_deopt);
  if (Bundle && !Bundle->Inputs.empty())
    refuse(Call, "a frametable has no place for deoptimisation state; remove "
                 "the \"deopt\" bundle");
  return Bundle && !Bundle->Inputs.empty();
}

static void undoStatepoint(GCStatepointInst &Statepoint) {
  if (Statepoint.getNumPatchBytes() != 0)
    refuse(Statepoint, "a statepoint with patch bytes has no known callee; "
                       "call through a pointer instead");
  if (Statepoint.getNumPatchBytes() != 0 || hasDeoptState(Statepoint))
    return;
  FunctionCallee Callee(cast<FunctionType>(Statepoint.getParamElementType(
                            GCStatepointInst::CalledFunctionPos)),
                        Statepoint.getActualCalledOperand());
  SmallVector<Value *> Arguments(Statepoint.actual_args());
  IRBuilder<> B(&Statepoint);
  auto *Invoke = dyn_cast<InvokeInst>(&Statepoint);
  CallBase *Call = Invoke ? static_cast<CallBase *>(B.CreateInvoke(
                                Callee, Invoke->getNormalDest(),
                                Invoke->getUnwindDest(), Arguments))
                          : B.CreateCall(Callee, Arguments);
  Call->setCallingConv(Statepoint.getCallingConv());
  Call->addFnAttr(Attribute::get(B.getContext(), attribute::Safepoint));
  for (unsigned I = 0; I < Arguments.size(); ++I)
    Call->addParamAttrs(
        I, AttrBuilder(B.getContext(),
                       Statepoint.getParamAttributes(
                           GCStatepointInst::CallArgsBeginPos + I)));
  for (User *Result : to_vector(Statepoint.users())) {
    Result->replaceAllUsesWith(Call);
    cast<Instruction>(Result)->eraseFromParent();
  }
  Statepoint.eraseFromParent();
}

static void undoRoot(IntrinsicInst &Root) {
  auto *Slot = dyn_cast<AllocaInst>(Root.getArgOperand(0)->stripPointerCasts());
  if (!Slot || !holdsReferences(Slot->getAllocatedType())) {
    refuse(Root,
           "the llvm.gcroot slot " + describe(*Root.getArgOperand(0)) +
               " does not hold a reference, so copies of it would not move; "
               "first give heap pointers the type ptr addrspace(1), then "
               "allocate them with still_alloc, and then drop llvm.gcroot");
    return;
  }
  // A root starts as null.
  new StoreInst(Constant::getNullValue(Slot->getAllocatedType()), Slot,
                pointAfter(Slot));
  Root.eraseFromParent();
}

static void undoIntrinsic(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  switch (Call.getIntrinsicID()) {
  case Intrinsic::gcroot:
    undoRoot(Call);
    return;
  case Intrinsic::gcread:
  case Intrinsic::gcwrite:
    refuse(Call, describe(Call) + " takes raw pointers; load and store "
                                  "ptr addrspace(1), which gets its barriers");
    return;
  case Intrinsic::experimental_gc_get_pointer_base:
  case Intrinsic::experimental_gc_get_pointer_offset:
  case Intrinsic::experimental_deoptimize:
  case Intrinsic::experimental_stackmap:
  case Intrinsic::experimental_patchpoint:
  case Intrinsic::experimental_patchpoint_void:
    refuse(Call, describe(Call) + " needs .llvm_stackmaps, which the "
                                  "frametable replaces; use an ordinary call");
    return;
  default:
    return;
  }
}

static void dropBundles(CallBase *Call) {
  if (hasDeoptState(*Call))
    return;
  for (uint32_t Kind : {LLVMContext::OB_deopt, LLVMContext::OB_gc_transition,
                        LLVMContext::OB_gc_live}) {
    CallBase *Plain =
        CallBase::removeOperandBundle(Call, Kind, Call->getIterator());
    if (Plain == Call)
      continue;
    Plain->takeName(Call);
    Call->replaceAllUsesWith(Plain);
    std::exchange(Call, Plain)->eraseFromParent();
  }
}

void undoOtherStrategies(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Relocated = dyn_cast<GCRelocateInst>(&I)) {
      I.replaceAllUsesWith(Relocated->getDerivedPtr());
      I.eraseFromParent();
    } else if (isa<CallBase>(I) && !isa<GCResultInst>(I)) {
      Calls.push_back(cast<CallBase>(&I));
    }
  for (CallBase *Call : Calls)
    if (auto *Statepoint = dyn_cast<GCStatepointInst>(Call))
      undoStatepoint(*Statepoint);
    else if (auto *Intrinsic = dyn_cast<IntrinsicInst>(Call))
      undoIntrinsic(*Intrinsic);
    else if (Call->hasOperandBundles())
      dropBundles(Call);
}

} // namespace stillpoint
