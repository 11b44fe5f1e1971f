// Calls that stand in for something while LLVM optimises.
#ifndef STILLPOINT_PASSES_SUPPORT_MARKERS_H
#define STILLPOINT_PASSES_SUPPORT_MARKERS_H

#include "llvm/IR/IntrinsicInst.h"

namespace stillpoint {

/// A memcpy, memmove or memset that may touch references. LLVM would carry
/// them in integers, so it sees only a call with the intrinsic's arguments.
/// Any real memory intrinsic in a prepared function is of raw data.
bool isHiddenWrite(const llvm::Value *V);
void hideWrite(llvm::MemIntrinsic &Write);
llvm::MemIntrinsic &revealWrite(llvm::CallInst &Hidden);

/// Keeps a variable in memory, where its words pin what they may point into.
/// \p Layout may be null.
void markAmbiguous(llvm::AllocaInst &Variable, llvm::Constant *Layout);
bool isAmbiguityMarker(const llvm::Value *V);

/// Makes the words that \p Access moves through \p Variable pin, whatever LLVM
/// makes of the code around it.
void keepWordsPinned(llvm::AllocaInst &Variable, llvm::Instruction &Access);

} // namespace stillpoint

#endif
