// The passes, for a front end's own process. Link StillpointPasses. See
// docs/embedding.md; <stillpoint/compiler_c.h> is the same for C.
#ifndef STILLPOINT_COMPILER_H
#define STILLPOINT_COMPILER_H

#include <llvm/Passes/OptimizationLevel.h>
#include <llvm/Support/Error.h>

namespace llvm {
class Module;
class PassBuilder;
class TargetMachine;
namespace orc {
class LLJIT;
class ObjectLinkingLayer;
} // namespace orc
} // namespace llvm

#pragma GCC visibility push(default)
namespace stillpoint {

/// Adds our passes to the default pipelines that \p Builder makes.
void registerPasses(llvm::PassBuilder &Builder);

/// Protects references from a pipeline that does not have our passes.
llvm::Error prepareModule(llvm::Module &M, llvm::TargetMachine &Machine);

/// Runs LLVM's default pipeline, unless \p Level is O0, and then does all that
/// \p M needs before code generation. A refusal leaves \p M of no further use.
llvm::Error
compileModule(llvm::Module &M, llvm::TargetMachine &Machine,
              llvm::OptimizationLevel Level = llvm::OptimizationLevel::O2);

/// Lets roots stay in registers over calls, where they are otherwise spilled.
/// This sets switches of LLVM's that hold for every statepoint in the process,
/// so call it once, before any thread compiles.
void keepRootsInRegisters();

/// Makes \p JIT compile each module that is added to it, register its tables as
/// it is linked, and drop them as it is removed. The process must export the
/// runtime.
llvm::Error
attachToJIT(llvm::orc::LLJIT &JIT,
            llvm::OptimizationLevel Level = llvm::OptimizationLevel::O2);

/// The halves of that, for a JIT with layers of its own. Mark each module
/// before compiling it.
void markForJIT(llvm::Module &M);
void registerTablesOf(llvm::orc::ObjectLinkingLayer &Linker);

} // namespace stillpoint
#pragma GCC visibility pop

#endif
