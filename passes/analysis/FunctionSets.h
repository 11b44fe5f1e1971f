// Properties that a function has only if the functions that it calls do.
#ifndef STILLPOINT_PASSES_ANALYSIS_FUNCTIONSETS_H
#define STILLPOINT_PASSES_ANALYSIS_FUNCTIONSETS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Module.h"

namespace stillpoint {

/// Fills \p Set with as many of the managed functions of \p M as can be, such
/// that none has an instruction that \p Breaks. That may ask what is in \p Set.
void findLargestSet(llvm::Module &M,
                    llvm::SmallPtrSetImpl<const llvm::Function *> &Set,
                    llvm::function_ref<bool(llvm::Instruction &)> Breaks);

} // namespace stillpoint

#endif
