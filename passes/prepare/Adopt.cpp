// Decides which functions are managed, and brings the several ways of saying
// things about them to one form.

#include "prepare/OtherStrategies.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Library.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/RuntimeFunctions.h"
#include "support/Settings.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stillpoint {

static bool hasAdoptedStrategy(const Function &F) {
  return F.hasGC() &&
         is_contained<StringRef>({"statepoint-example", "coreclr",
                                  "shadow-stack", "ocaml", "erlang"},
                                 StringRef(F.getGC()));
}

static void adoptVariable(AllocaInst *Variable) {
  if (isReference(Variable)) {
    IRBuilder<> B(Variable);
    AllocaInst *Raw = B.CreateAlloca(Variable->getAllocatedType(), 0,
                                     Variable->getArraySize());
    Raw->setAlignment(Variable->getAlign());
    Raw->copyMetadata(*Variable);
    Raw->takeName(Variable);
    for (User *U : to_vector(Variable->users()))
      if (cast<Instruction>(U)->isLifetimeStartOrEnd())
        cast<Instruction>(U)->eraseFromParent();
    Variable->replaceAllUsesWith(
        B.CreateAddrSpaceCast(Raw, Variable->getType()));
    std::exchange(Variable, Raw)->eraseFromParent();
  }
  if (MDNode *Mark = Variable->getMetadata(metadata::Layout)) {
    // Ambiguous frames serve any other variable, and may keep it in registers.
    if (Variable->getFunction()->isPresplitCoroutine() ||
        !Settings::of(*Variable->getModule()).canExpose())
      markAmbiguous(*Variable, markedLayout(Mark));
    else
      setMark(*Variable, metadata::Ambiguous);
    Variable->setMetadata(metadata::Layout, nullptr);
  }
}

static void adoptCall(CallBase &Call) {
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  // Front ends mark these only so that LLVM's own rewrite leaves them alone.
  if (Call.isMustTailCall() || isInTailPosition(Call) ||
      (Callee && isManaged(*Callee)))
    Call.removeFnAttr(attribute::Leaf);
  // An allocation is expanded in place, and takes no stack once it is done.
  if (Call.isMustTailCall() &&
      callsRuntimeFunctionThat(&Call, RuntimeFunctionInfo::Allocates |
                                          RuntimeFunctionInfo::Inlined))
    cast<CallInst>(Call).setTailCallKind(CallInst::TCK_Tail);
  // Clang knows these by name, but LLVM does not.
  if (libraryRoleOf(&Call) == LibraryRole::SetJump)
    Call.addFnAttr(Attribute::ReturnsTwice);
  // Linking may replace the declaration that says so.
  if (Callee && Callee->hasFnAttribute(attribute::Cooperative)) {
    Call.addFnAttr(Attribute::get(Call.getContext(), attribute::Cooperative));
    Call.setIsNoInline();
  }
}

/// A pad of token type has no use once statepoints are undone, and GlobalISel
/// would give it no label.
static void adoptPad(LandingPadInst &Pad) {
  LLVMContext &Context = Pad.getContext();
  if (Pad.getType()->isTokenTy() && Pad.use_empty())
    Pad.mutateType(StructType::get(PointerType::getUnqual(Context),
                                   Type::getInt32Ty(Context)));
}

/// ThreadSanitizer surrounds each access with calls of its own, once the module
/// has been prepared. They must not be safepoints.
static void adoptSanitizerCalls(Function &F) {
  for (CallBase *Call : callsIn(F))
    if (const Function *Callee = Call->getCalledFunction();
        Callee && Callee->isDeclaration() && Callee->doesNotThrow() &&
        classifyCall(*Call) == CallKind::Unknown &&
        !Call->hasFnAttr(attribute::Prepared) && libFuncOf(Call) == NotLibFunc)
      Call->addFnAttr(Attribute::get(F.getContext(), attribute::Leaf));
}

/// False, after a refusal, if the plugin can make no code for the module.
static bool adoptTarget(Module &M) {
  // As llc would assume. The lowered code depends on it.
  if (M.getTargetTriple().empty())
    M.setTargetTriple(Triple(sys::getDefaultTargetTriple()));
  if (M.getDataLayoutStr().empty())
    M.setDataLayout(M.getTargetTriple().computeDataLayout());
  std::string Fault;
  if (!TargetInfo::find(M.getTargetTriple()))
    Fault = "the target '" + M.getTargetTriple().str() +
            "' is not supported; use " + TargetInfo::describeAll().str();
  else if (M.getDataLayout().getPointerSize(ReferenceAddressSpace) != WordBytes)
    Fault = "the data layout does not give a reference 64 bits; remove its p1 "
            "entry";
  else
    return true;
  if (auto First = find_if(M, isFresh); First != M.end())
    refuse(*First, Fault);
  else
    refuse(M, Fault);
  return false;
}

static void adoptBody(Function &F) {
  removeUnreachableBlocks(F);
  undoOtherStrategies(F);
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : instructions(F))
    if (auto *Variable = dyn_cast<AllocaInst>(&I))
      Variables.push_back(Variable);
    else if (auto *Call = dyn_cast<CallBase>(&I))
      adoptCall(*Call);
    else if (auto *Pad = dyn_cast<LandingPadInst>(&I))
      adoptPad(*Pad);
  for_each(Variables, adoptVariable);
}

bool AdoptPass::transform(Module &M, ModuleAnalysisManager &Analyses) {
  bool Changed = false;
  for (Function &F : M)
    // A naked function is assembly, and so is native code whatever it says.
    if (F.hasFnAttribute(Attribute::Naked) &&
        (isManaged(F) || hasAdoptedStrategy(F))) {
      F.clearGC();
      Changed = true;
    } else if (hasAdoptedStrategy(F)) {
      F.setGC(StrategyName.str());
    }
  if (none_of(M, isManaged) && none_of(M.globals(), isRootGlobal))
    return Changed;
  recordSettings(M);
  if (!adoptTarget(M))
    return true;
  // This runs again before lowering, for the calls that optimisation has made.
  markLibraryLeaves(M, functionAnalyses(M, Analyses));
  for (Function *F : pendingFunctions(M))
    if (!isFresh(*F) && F->hasFnAttribute(Attribute::SanitizeThread))
      adoptSanitizerCalls(*F);
  for (Function *F : freshFunctions(M))
    // The runtime may call this before it could take any barrier's report.
    if (replacesLibraryLeaf(*F, functionAnalyses(M, Analyses)) &&
        !usesReferences(*F) && none_of(instructions(F), isSafepoint)) {
      F->clearGC();
      F->addFnAttr(attribute::Leaf);
    } else {
      adoptBody(*F);
    }

  // The optimiser would split these, or delete layouts that only marks name.
  SmallVector<GlobalValue *> Kept;
  for (GlobalVariable &Global : M.globals())
    if (Constant *Layout = markedLayout(Global.getMetadata(metadata::Layout))) {
      Kept.push_back(&Global);
      if (auto *Named = dyn_cast<GlobalValue>(objectOf(Layout)))
        Kept.push_back(Named);
    }
  if (!Kept.empty())
    appendToCompilerUsed(M, Kept);
  return true;
}

} // namespace stillpoint
