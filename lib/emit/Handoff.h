// What the passes leave in the IR for the table's writer.
#ifndef STILLPOINT_LIB_EMIT_HANDOFF_H
#define STILLPOINT_LIB_EMIT_HANDOFF_H

#include "frametable/Frametable.h"

#include "llvm/IR/Instructions.h"

namespace stillpoint {

inline constexpr unsigned ReferenceAddressSpace = 1;
inline constexpr llvm::StringLiteral StrategyName = "stillpoint";
inline constexpr llvm::StringLiteral FastPersonality = "still_personality";

namespace attribute {
/// A call of a declaration that has this gets no descriptor.
inline constexpr llvm::StringLiteral Leaf = "gc-leaf-function";
/// On a finished function. The value is a hash of its body.
inline constexpr llvm::StringLiteral Lowered = "stillpoint-lowered";
} // namespace attribute

/// On an alloca that exists only to hold roots.
inline constexpr llvm::StringLiteral RootSlotsMark = "stillpoint.slots";

inline bool isManaged(const llvm::Function &F) {
  return F.hasGC() && F.getGC() == StrategyName;
}

inline bool isLowered(const llvm::Function &F) {
  return F.hasFnAttribute(attribute::Lowered);
}

inline bool usesFastExceptions(const llvm::Function &F) {
  return F.hasPersonalityFn() &&
         F.getPersonalityFn()->getName() == FastPersonality;
}

/// Each object's Start.Offset is from the start of \p Variable.
void markFrameObjects(llvm::AllocaInst &Variable,
                      llvm::ArrayRef<frametable::StackObject> Objects);
llvm::SmallVector<frametable::StackObject>
frameObjects(const llvm::AllocaInst &Variable);

struct TableOptions {
  /// No root may stay in a register over a call.
  bool SpillsRoots = false;
  bool IsOCaml = false;
  /// The object has an index of its own, since no linker will merge them.
  bool IsStandalone = false;

  static TableOptions of(const llvm::Module &M);
  void recordIn(llvm::Module &M) const;
};

} // namespace stillpoint

#endif
