// Calls that stand in for something while LLVM optimises.
#ifndef STILLPOINT_PASSES_SUPPORT_MARKERS_H
#define STILLPOINT_PASSES_SUPPORT_MARKERS_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace stillpoint {

/// True of a call of any of the stand-ins below.
bool isMarker(const llvm::Value *V);

/// A memcpy or memmove that may move references. LLVM would carry them in
/// integers, so it sees only a call with the intrinsic's arguments.
bool isHiddenWrite(const llvm::Value *V);
void hideWrite(llvm::MemIntrinsic &Write);
llvm::MemIntrinsic &revealWrite(llvm::CallInst &Hidden);

/// Says that the program orders the two references that \p Order compares.
void markOrdering(llvm::ICmpInst &Order);
bool isOrdering(const llvm::Value *V);

/// Follows \p Write, and seems to read the object at \p Address, so that LLVM
/// leaves no earlier store to that object until later.
void markSettlement(llvm::Instruction &Write, llvm::Value *Address);
bool isSettlement(const llvm::Value *V);

/// The bits of \p Reference as a union holds them. Unlike a program's own cast,
/// this does not expose the object.
llvm::Value *createWordOfReference(llvm::IRBuilderBase &B,
                                   llvm::Value *Reference);
bool isWordOfReference(const llvm::Value *V);
/// The reverse. As a cast, it would cancel the program's next one.
llvm::Value *createReferenceOfWord(llvm::IRBuilderBase &B, llvm::Value *Word);
bool isReferenceOfWord(const llvm::Value *V);

/// Keeps a variable in memory, where its words pin what they may point into.
/// \p Layout may be null.
void markAmbiguous(llvm::AllocaInst &Variable, llvm::Constant *Layout);
bool isAmbiguityMarker(const llvm::Value *V);

/// Makes the words that \p Access moves through \p Variable pin, whatever LLVM
/// makes of the code around it.
void keepWordsPinned(llvm::AllocaInst &Variable, llvm::Instruction &Access);

} // namespace stillpoint

#endif
