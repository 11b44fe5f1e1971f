// Lets native code call managed functions. One that it can reach starts with a
// test of the thread's `managed` word, and if that is zero calls itself again
// through glue that tells the runtime; see contract.h. It is also given the
// marker by which managed callers know that they need no thunk.

#include "lower/Glue.h"
#include "lower/ManagedMarker.h"
#include "support/Calls.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Settings.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Statepoint.h"

#include <map>

using namespace llvm;

#define DEBUG_TYPE "stillpoint-entries"

ALWAYS_ENABLED_STATISTIC(NumEntries, "Functions that native code may enter");

namespace stillpoint {

static bool isCalledOnlyHere(const Function &F) {
  return F.hasLocalLinkage() && all_of(F.uses(), [](const Use &U) {
           const auto *Call = dyn_cast<CallBase>(U.getUser());
           // Glue may call from the native side.
           return Call &&
                  (isa<GCStatepointInst>(Call)
                       ? U.getOperandNo() == GCStatepointInst::CalledFunctionPos
                       : Call->isCallee(&U)) &&
                  isManaged(*Call->getFunction()) &&
                  !Call->getFunction()->hasFnAttribute(attribute::Glue);
         });
}

/// True if \p F would do the same on a thread that the runtime has never seen.
static bool ignoresHeap(Function &F) {
  return !usesReferences(F) && all_of(callsIn(F), [&](const CallBase *Call) {
    const auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
    return Call->isInlineAsm() || (Callee && isLeafDeclaration(*Callee) &&
                                   !RuntimeFunctionInfo::declaredBy(Callee));
  });
}

/// Variadic arguments cannot be passed on, but a va_list can. Moves the body of
/// \p F to a function that takes one, and returns that.
static Function *takeArgumentList(Function &F) {
  constexpr uint64_t LargestListWords = 4;
  Signature Theirs = Signature::of(F);
  SmallVector<Type *> Parameters(Theirs.Type->params());
  Parameters.push_back(PointerType::getUnqual(F.getContext()));
  Theirs.Type = FunctionType::get(F.getReturnType(), Parameters, false);
  Function *Body = retypeFunction(F, Theirs.Type);
  F.takeName(Body);
  Body->setName(F.getName() + ".body");
  Body->setLinkage(GlobalValue::InternalLinkage);
  Body->setDLLStorageClass(GlobalValue::DefaultStorageClass);
  for (auto [Old, New] : zip(F.args(), Body->args()))
    Old.replaceAllUsesWith(&New);
  for (CallBase *Call : callsIn(*Body))
    if (isa<VAStartInst>(Call)) {
      IRBuilder<> B(Call);
      B.CreateIntrinsic(Intrinsic::vacopy, B.getPtrTy(),
                        {Call->getArgOperand(0), std::prev(Body->arg_end())});
      Call->eraseFromParent();
    }

  F.addFnAttr(attribute::Glue);
  F.setPersonalityFn(nullptr);
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  SmallVector<Value *> Arguments(make_pointer_range(F.args()));
  Arguments.push_back(
      B.CreateAlloca(ArrayType::get(B.getInt64Ty(), LargestListWords)));
  B.CreateIntrinsic(Intrinsic::vastart, B.getPtrTy(), Arguments.back());
  returnCallOf(B, Theirs, Body, Arguments);
  return Body;
}

static SmallVector<Value *> referencesReturned(GlueBuilder &B, Value &Result) {
  for (Argument &A : B.function()->args())
    if (A.hasStructRetAttr())
      return loadReferences(&A, A.getParamStructRetType(), B.GetInsertPoint());
  return extractReferences(&Result, B.GetInsertPoint());
}

static Function *buildEntry(Module &M, const Signature &Theirs,
                            const Signature &Ours) {
  GlueBuilder B(M, Ours, "still.entry");
  AllocaInst *Entry = B.CreateAlloca(
      ArrayType::get(B.getInt64Ty(), sizeof(StillEntry) / WordBytes));
  Value *Callee = B.loadThread(ThreadField::Callee, B.getPtrTy());
  B.callDirectly(RuntimeFunction::still_enter_managed, Entry);
  Value *Shadow = Settings::of(M).hasShadowStack()
                      ? B.loadThread(ThreadField::ShadowFrames, B.getPtrTy())
                      : nullptr;
  B.forwardAndReturn(Theirs, Callee, [&](Value *Result) {
    if (Shadow && !Result)
      B.storeThread(ThreadField::ShadowFrames, Shadow);
    if (Result)
      for (Value *Reference : referencesReturned(B, *Result))
        B.callDirectly(RuntimeFunction::still_keep_result, {Entry, Reference});
    B.callDirectly(RuntimeFunction::still_leave_managed, Entry);
  });
  return B.function();
}

static void guard(Function &F, std::map<Signature::Key, Function *> &Entries) {
  ++NumEntries;
  Signature Theirs = Signature::of(F);
  Signature Ours = Theirs.fixed(Theirs.Type->params());
  Function *&Entry = Entries[Theirs.key()];
  if (!Entry)
    Entry = buildEntry(*F.getParent(), Theirs, Ours);

  hoistStaticAllocas(F);
  BasicBlock &First = F.getEntryBlock();
  auto Start = First.getFirstNonPHIOrDbgOrAlloca();
  RuntimeBuilder B(&First, Start);
  if (DISubprogram *Scope = F.getSubprogram())
    B.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), Scope->getScopeLine(), 0, Scope));
  B.beginRarely(
      B.CreateIsNull(B.loadThread(ThreadField::Managed, B.getInt64Ty())),
      "from.native");
  BasicBlock *FromNative = B.GetInsertBlock();
  FromNative->getTerminator()->eraseFromParent();
  B.SetInsertPoint(FromNative);
  B.storeThread(ThreadField::Callee, &F);
  SmallVector<Value *> Arguments(make_pointer_range(F.args()));
  CallInst *Call = returnCallOf(B, Ours, Entry, Arguments);
  Call->setTailCall(Ours.Attributes == Theirs.Attributes);
}

bool GuardEntriesPass::transform(Module &M, ModuleAnalysisManager &) {
  SmallVector<Function *> Reachable = pendingFunctions(M);
  erase_if(Reachable, [](const Function *F) {
    return F->hasFnAttribute(attribute::Glue) || isCalledOnlyHere(*F);
  });
  std::map<Signature::Key, Function *> Entries;
  for (Function *F : Reachable) {
    if (!hasOnlyManagedCallers(*F) && !ignoresHeap(*F))
      guard(any_of(instructions(F), IsaPred<VAStartInst>)
                ? *takeArgumentList(*F)
                : *F,
            Entries);
    addManagedMarker(*F);
  }
  return !Reachable.empty();
}

} // namespace stillpoint

#undef DEBUG_TYPE
