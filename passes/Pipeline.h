// The order of the passes, and their places in LLVM's own pipelines.
#ifndef STILLPOINT_PASSES_PIPELINE_H
#define STILLPOINT_PASSES_PIPELINE_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
class TargetMachine;
} // namespace llvm

namespace stillpoint {

void extendPipelines(llvm::PassBuilder &Builder);

/// Runs \p Pipeline, written as for `opt -passes=`.
void runPipeline(llvm::Module &M, llvm::TargetMachine &Machine,
                 llvm::StringRef Pipeline);

} // namespace stillpoint

#endif
