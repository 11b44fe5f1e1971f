// What the IR's types and attributes say about references.
#ifndef STILLPOINT_PASSES_SUPPORT_REFERENCES_H
#define STILLPOINT_PASSES_SUPPORT_REFERENCES_H

#include "emit/Handoff.h"

#include "stillpoint/abi/Header.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Instructions.h"

namespace stillpoint {

using contract::WordBytes;

llvm::PointerType *referenceType(llvm::LLVMContext &Context);
bool isReference(const llvm::Type *T);
bool isReference(const llvm::Value *V);
/// A pointer that is not a reference.
bool isRawPointer(const llvm::Value *V);
/// True of a reference, and of a struct, array or vector with one inside.
bool holdsReferences(const llvm::Type *T);
bool holdsRawPointers(const llvm::Type *T);
/// True of a struct type whose name begins `union.`, as Clang's do.
bool isUnion(llvm::Type *T);
/// True if an argument, instruction or operand of \p F holds references.
bool usesReferences(const llvm::Function &F);

/// Count references, Stride bytes apart.
struct ReferenceRun {
  uint64_t Offset;
  uint64_t Count = 1;
  uint64_t Stride = WordBytes;

  /// Whether one of them shares a byte with [Begin, Begin + Size).
  bool overlaps(uint64_t Begin, uint64_t Size) const;
  bool contains(uint64_t At) const;
};

/// Where the references of \p Count values of \p T are.
llvm::SmallVector<ReferenceRun>
referenceRuns(llvm::Type *T, const llvm::DataLayout &DL, uint64_t Count = 1);

/// The same for one value, but for those in unions, which may be anything else.
llvm::SmallVector<ReferenceRun> certainReferences(llvm::Type *T,
                                                  const llvm::DataLayout &DL);

uint64_t offsetOfMember(llvm::Type *T, llvm::ArrayRef<unsigned> Path,
                        const llvm::DataLayout &DL);

/// Visits each member of \p T that is not a struct or array, with its indices.
void forEachMember(
    llvm::Type *T,
    llvm::function_ref<void(llvm::ArrayRef<unsigned>, llvm::Type *)> Visit);

/// Every reference inside \p V, extracted before \p Where.
llvm::SmallVector<llvm::Value *>
extractReferences(llvm::Value *V, llvm::BasicBlock::iterator Where);

/// Every reference in the \p T at \p Pointer, loaded before \p Where.
llvm::SmallVector<llvm::Value *>
loadReferences(llvm::Value *Pointer, llvm::Type *T,
               llvm::BasicBlock::iterator Where);

/// What \p Pointer points into, seen through offsets and casts.
llvm::Value *objectOf(llvm::Value *Pointer);
/// The same, seen through phis and selects too if they all lead to one object.
llvm::Value *soleObjectOf(llvm::Value *Pointer);
/// True if \p Pointer is plainly into a variable of its own function.
bool isInOwnFrame(llvm::Value *Pointer);
/// True if \p Pointer is plainly into a stack frame or a global.
bool isOutsideHeap(llvm::Value *Pointer);

/// The first place where \p V, an argument or instruction, can be used. The
/// result of an invoke must have been isolated.
llvm::BasicBlock::iterator pointAfter(llvm::Value *V);
/// The instruction before which the value of \p U must be ready.
llvm::Instruction *pointOfUse(const llvm::Use &U);
/// Gives each use of \p V that \p Make accepts a value made at its point of
/// use. \p Make returns null to decline, and may itself use \p V.
void rebuildAtUses(
    llvm::Value *V,
    llvm::function_ref<llvm::Value *(llvm::Use &, llvm::Instruction *)> Make);

/// Brings the static allocas of \p F to its start, so that splitting the entry
/// block leaves them static. True if any moved.
bool hoistStaticAllocas(llvm::Function &F);

/// A new static alloca.
llvm::AllocaInst *createSlot(llvm::Function &F, llvm::Type *T,
                             const llvm::Twine &Name);

} // namespace stillpoint

#endif
