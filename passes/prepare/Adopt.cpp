// Decides which functions are managed, and brings the several ways of saying
// things about them to one form.

#include "Passes.h"
#include "prepare/Steps.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Markers.h"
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
    markAmbiguous(*Variable, markedLayout(Mark));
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
  if (Call.isMustTailCall() && isReference(&Call) && Callee &&
      Callee->isDeclaration() && Callee->getName().starts_with("still_"))
    cast<CallInst>(Call).setTailCallKind(CallInst::TCK_Tail);
  // Clang knows these by name, but LLVM does not.
  if (Callee && Callee->isDeclaration() &&
      is_contained({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"},
                   Callee->getName()))
    Call.addFnAttr(Attribute::ReturnsTwice);
  // Linking may replace the declaration that says so.
  if (Callee && Callee->hasFnAttribute(attribute::Cooperative)) {
    Call.addFnAttr(Attribute::get(Call.getContext(), attribute::Cooperative));
    Call.setIsNoInline();
  }
}

static void adoptBody(Function &F) {
  removeUnreachableBlocks(F);
  undoOtherStrategies(F);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Variable = dyn_cast<AllocaInst>(&I))
      adoptVariable(Variable);
    else if (auto *Call = dyn_cast<CallBase>(&I))
      adoptCall(*Call);
}

bool AdoptPass::transform(Module &M, ModuleAnalysisManager &) {
  readCMarkers(M);
  for (Function &F : M)
    if (hasAdoptedStrategy(F))
      F.setGC(StrategyName.str());
  if (none_of(M, isManaged) && none_of(M.globals(), isRootGlobal))
    return false;
  recordSettings(M);
  // As llc would assume. The lowered code depends on it.
  if (M.getTargetTriple().empty())
    M.setTargetTriple(Triple(sys::getDefaultTargetTriple()));
  if (M.getDataLayoutStr().empty())
    M.setDataLayout(M.getTargetTriple().computeDataLayout());
  for (Function *F : freshFunctions(M))
    adoptBody(*F);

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
