#ifndef STILLPOINT_PASSES_LOWER_CURSOR_H
#define STILLPOINT_PASSES_LOWER_CURSOR_H

#include "llvm/IR/Instructions.h"

namespace stillpoint {

/// The accesses of the thread's allocation cursor that one bump makes.
struct Bump {
  llvm::LoadInst *Load;
  llvm::StoreInst *Store;
};

/// Keeps the cursor in a register through loops that make no call, so that no
/// bump waits for the last one's store.
void forwardCursorInLoops(llvm::Function &F, llvm::ArrayRef<Bump> Bumps);

} // namespace stillpoint

#endif
