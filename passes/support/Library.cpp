#include "support/Library.h"
#include "support/Marks.h"
#include "support/Prototype.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BuildLibCalls.h"

using namespace llvm;

namespace stillpoint {

static bool mayBeInLibrary(const Function &F) {
  return F.isDeclarationForLinker() && !F.isIntrinsic() && !isManaged(F);
}

static const Function *libraryCallee(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && mayBeInLibrary(*Callee) ? Callee : nullptr;
}

static LibraryRole roleOfDeclaration(const Function &F) {
  static const StringMap<std::pair<Prototype, LibraryRole>> Table = {
#define LIBRARY_FUNCTION(NAME, PROTOTYPE, ROLE)                                \
  {NAME, {PROTOTYPE, LibraryRole::ROLE}},
#include "support/Library.def"
  };
  auto Row = Table.find(F.getName());
  return Row != Table.end() && Row->second.first.describes(*F.getFunctionType())
             ? Row->second.second
             : LibraryRole::None;
}

LibraryRole libraryRoleOf(const Value *V) {
  const Function *Callee = libraryCallee(V);
  return Callee ? roleOfDeclaration(*Callee) : LibraryRole::None;
}

LibFunc libFuncOf(const Value *V) {
  const Function *Callee = libraryCallee(V);
  return Callee ? libFuncDeclaredBy(*Callee) : NotLibFunc;
}

LibFunc libFuncDeclaredBy(const Function &F) {
  // Only the names and prototypes are wanted, and those are the same for every
  // target of ours. What such a function does to memory holds under
  // -fno-builtin too.
  static const TargetLibraryInfoImpl Known{Triple()};
  LibFunc Which = NotLibFunc;
  return mayBeInLibrary(F) && Known.getLibFunc(F, Which) ? Which : NotLibFunc;
}

static bool isLibraryLeaf(Function &F, const TargetLibraryInfo &Library) {
  if (roleOfDeclaration(F) == LibraryRole::Leaf)
    return true;
  LibFunc Which = NotLibFunc;
  if (!Library.getLibFunc(F, Which) || !Library.has(Which) ||
      F.hasFnAttribute(Attribute::NoBuiltin))
    return false;
  inferNonMandatoryLibFuncAttrs(F, Library);
  return F.hasFnAttribute(Attribute::NoCallback) && F.willReturn();
}

bool replacesLibraryLeaf(Function &F, FunctionAnalysisManager &Analyses) {
  if (F.hasLocalLinkage())
    return false;
  const TargetLibraryInfo &Library =
      Analyses.getResult<TargetLibraryAnalysis>(F);
  if (LibFunc Which = NotLibFunc; !Library.getLibFunc(F, Which))
    return roleOfDeclaration(F) == LibraryRole::Leaf;
  // LLVM tells what it knows of a function only by adding attributes to it.
  Module Other("", F.getContext());
  Other.setTargetTriple(F.getParent()->getTargetTriple());
  Other.setDataLayout(F.getDataLayout());
  return isLibraryLeaf(*Function::Create(F.getFunctionType(),
                                         GlobalValue::ExternalLinkage,
                                         F.getName(), Other),
                       Library);
}

bool markLibraryLeaves(Module &M, FunctionAnalysisManager &Analyses) {
  bool Changed = false;
  for (Function &F : M)
    if (F.isDeclaration() && mayBeInLibrary(F) &&
        !F.hasFnAttribute(attribute::Leaf) &&
        isLibraryLeaf(F, Analyses.getResult<TargetLibraryAnalysis>(F))) {
      F.addFnAttr(attribute::Leaf);
      Changed = true;
    }
  return Changed;
}

} // namespace stillpoint
