// Recognises calls of the runtime's allocators.
#ifndef STILLPOINT_PASSES_SUPPORT_ALLOCATION_H
#define STILLPOINT_PASSES_SUPPORT_ALLOCATION_H

#include "support/Layouts.h"

#include "llvm/IR/InstrTypes.h"

namespace stillpoint {

struct Allocation {
  llvm::CallBase *Call = nullptr;
  llvm::Value *Tag = nullptr;
  /// Either these two,
  llvm::Value *References = nullptr;
  llvm::Value *Bytes = nullptr;
  /// or these.
  llvm::Value *Layout = nullptr;
  llvm::Value *Count = nullptr;

  static std::optional<Allocation> match(llvm::Value *V);

  std::optional<KnownLayout> knownLayout() const;
  /// The bytes of its fields, if that is a constant small enough for a bump.
  std::optional<uint64_t> inlineBytes() const;
  /// Whether the word at \p Offset is a reference, if that is known.
  std::optional<bool> isReferenceAt(std::optional<int64_t> Offset) const;

  /// Lets LLVM delete it, and forward its zeroes. True if that is news. It may
  /// still read and write anything, as a collection and the handler for running
  /// out of memory do, unless its declaration says otherwise.
  bool describeToOptimizer() const;
};

/// True of a call of still_tag or still_ref_count.
bool isHeaderQuery(const llvm::Instruction &I);

} // namespace stillpoint

#endif
