// The order of the passes, and their places in LLVM's own pipelines.
#ifndef STILLPOINT_PASSES_PIPELINE_H
#define STILLPOINT_PASSES_PIPELINE_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
class TargetMachine;
} // namespace llvm

namespace stillpoint {

void registerPasses(llvm::PassBuilder &Builder);

/// Does whatever \p M still needs before code generation. False on a refusal.
bool lowerModule(llvm::Module &M, llvm::TargetMachine &Machine);

} // namespace stillpoint

#endif
