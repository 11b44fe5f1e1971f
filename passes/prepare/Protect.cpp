// Brackets LLVM's optimiser. Protect tells it what it must not do to references
// and what it may do to allocations; Release takes back what later tools would
// not accept.

#include "Passes.h"
#include "prepare/Steps.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Places.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

static constexpr StringLiteral NonIntegral = "-ni:1";

static void describeRuntime(Module &M) {
  auto Describe = [&](StringRef Name, MemoryEffects Effects) {
    Function *F = M.getFunction(Name);
    if (!F || !F->isDeclaration())
      return;
    F->setMemoryEffects(Effects);
    F->setDoesNotThrow();
    F->setWillReturn();
    F->setNoSync();
    F->addFnAttr(attribute::Leaf);
  };
  // Neither ever changes for an object.
  Describe("still_tag", MemoryEffects::none());
  Describe("still_ref_count", MemoryEffects::none());
  Describe("still_caught", MemoryEffects::inaccessibleMemOnly());
  if (Function *Raise = M.getFunction("still_raise")) {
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
    // So that the mark outlasts the merging of stores.
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && I.hasMetadata(metadata::Union))
      Store->setVolatile(true);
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
  protectLibraryCalls(M);
  for (Function *F : freshFunctions(M))
    protectBody(*F);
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
