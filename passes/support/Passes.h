// Declares the passes. Each is described at the top of its own file.
#ifndef STILLPOINT_PASSES_SUPPORT_PASSES_H
#define STILLPOINT_PASSES_SUPPORT_PASSES_H

#include "support/Diagnostics.h"
#include "support/Marks.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace stillpoint {

/// True of a managed definition that is still to be lowered.
inline bool isPending(const llvm::Function &F) {
  return !F.isDeclaration() && isManaged(F) && !isLowered(F);
}

/// A list, so that a pass may add and replace functions as it goes.
inline llvm::SmallVector<llvm::Function *> pendingFunctions(llvm::Module &M) {
  return llvm::to_vector(
      llvm::make_pointer_range(llvm::make_filter_range(M, isPending)));
}

/// True of one that has not been through the passes that precede optimisation.
inline bool isFresh(const llvm::Function &F) {
  return isPending(F) && !F.hasFnAttribute(attribute::Prepared);
}

inline llvm::SmallVector<llvm::Function *> freshFunctions(llvm::Module &M) {
  return llvm::to_vector(
      llvm::make_pointer_range(llvm::make_filter_range(M, isFresh)));
}

inline bool shouldRun(const llvm::Module &M) { return !wasRefused(M); }
inline bool shouldRun(const llvm::Function &F) {
  return isPending(F) && !F.hasFnAttribute(attribute::Glue) &&
         !wasRefused(*F.getParent());
}

/// The cached result of one of the plugin's own analyses. A host may have set
/// up its analysis managers before it told its PassBuilder of the plugin.
template <typename Analysis, typename Unit>
typename Analysis::Result &resultOf(Unit &IR,
                                    llvm::AnalysisManager<Unit> &Analyses) {
  Analyses.registerPass([] { return Analysis(); });
  return Analyses.template getResult<Analysis>(IR);
}

inline llvm::FunctionAnalysisManager &
functionAnalyses(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses) {
  return Analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(M)
      .getManager();
}

/// Runs Derived::transform, which says whether it changed anything.
template <typename Derived, typename Unit>
class ManagedPass : public llvm::PassInfoMixin<Derived> {
public:
  llvm::PreservedAnalyses run(Unit &IR, llvm::AnalysisManager<Unit> &Analyses) {
    return shouldRun(IR) && Derived::transform(IR, Analyses)
               ? llvm::PreservedAnalyses::none()
               : llvm::PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }

private:
  ManagedPass() = default;
  friend Derived;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are class names.
#define STILLPOINT_PASS(CLASS, UNIT)                                           \
  struct CLASS : ManagedPass<CLASS, UNIT> {                                    \
    CLASS() {}                                                                 \
    static bool transform(UNIT &, llvm::AnalysisManager<UNIT> &);              \
  };
// NOLINTEND(bugprone-macro-parentheses)
#define MODULE_PASS(NAME, CLASS) STILLPOINT_PASS(CLASS, llvm::Module)
#define FUNCTION_PASS(NAME, CLASS) STILLPOINT_PASS(CLASS, llvm::Function)
#include "support/Passes.def"
#undef STILLPOINT_PASS

} // namespace stillpoint

#endif
