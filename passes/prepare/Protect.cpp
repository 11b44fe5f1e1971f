// Brackets LLVM's optimiser. Protect tells it what it must not do to references
// and what it may do to allocations; Release takes back what later tools would
// not accept.

#include "prepare/Copies.h"
#include "prepare/Libraries.h"
#include "prepare/RoundTrips.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Passes.h"
#include "support/RuntimeFunctions.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

static constexpr StringLiteral NonIntegral = "-ni:1";

static void describeRuntime(Module &M) {
  auto Describe = [&](RuntimeFunction Which, MemoryEffects Effects) {
    Function *F = declarationOf(M, Which);
    if (!F)
      return;
    F->setMemoryEffects(Effects);
    F->setDoesNotThrow();
    F->setWillReturn();
    F->setNoSync();
    F->addFnAttr(attribute::Leaf);
  };
  // Neither ever changes for an object.
  Describe(RuntimeFunction::still_tag, MemoryEffects::none());
  Describe(RuntimeFunction::still_ref_count, MemoryEffects::none());
  Describe(RuntimeFunction::still_caught, MemoryEffects::inaccessibleMemOnly());
  if (Function *Raise = declarationOf(M, RuntimeFunction::still_raise)) {
    Raise->setDoesNotReturn();
    Raise->removeFnAttr(Attribute::NoUnwind);
  }
}

static void protectBody(Function &F) {
  foldRoundTrips(F);
  protectBlockWrites(F);
  for (Instruction &I : instructions(F)) {
    if (std::optional<Allocation> Object = Allocation::match(&I))
      Object->describeToOptimizer();
  }
}

static void freeze(Function &F) {
  if (F.hasOptNone())
    return;
  F.addFnAttr(attribute::Frozen);
  F.addFnAttr(Attribute::OptimizeNone);
  F.removeFnAttr(Attribute::OptimizeForSize);
  F.removeFnAttr(Attribute::MinSize);
}

bool ProtectPass::transform(Module &M, ModuleAnalysisManager &) {
  if (none_of(M, isManaged))
    return false;
  if (!M.getDataLayout().isNonIntegralAddressSpace(ReferenceAddressSpace))
    M.setDataLayout(M.getDataLayoutStr() + NonIntegral.str());
  describeRuntime(M);
  protectLibraryPointers(M);
  for (Function *F : freshFunctions(M))
    protectLibraryCalls(*F);
  const bool IsSanitized = any_of(M, [](const Function &F) {
    return F.hasFnAttribute(Attribute::SanitizeThread);
  });
  for (Function *F : freshFunctions(M)) {
    protectBody(*F);
    if (IsSanitized)
      for (CallBase *Call : callsIn(*F))
        Call->addFnAttr(Attribute::get(M.getContext(), attribute::Prepared));
  }
  for (Function &F : M)
    if (isLowered(F))
      freeze(F);
    else if (!F.isDeclaration())
      F.addFnAttr(attribute::Prepared);
  return true;
}

bool ReleasePass::transform(Module &M, ModuleAnalysisManager &) {
  StringRef Layout = M.getDataLayoutStr();
  if (!Layout.consume_back(NonIntegral))
    return false;
  M.setDataLayout(Layout.str());
  for (Function &F : M)
    if (F.hasFnAttribute(attribute::Frozen)) {
      F.removeFnAttr(attribute::Frozen);
      F.removeFnAttr(Attribute::OptimizeNone);
    }
  return true;
}

} // namespace stillpoint
