// Emits the tests of the heap's range and bitmaps that contract.h describes.
#ifndef STILLPOINT_PASSES_LOWER_HEAPBUILDER_H
#define STILLPOINT_PASSES_LOWER_HEAPBUILDER_H

#include "support/Runtime.h"

namespace stillpoint {

/// Each method that branches leaves the builder where the paths meet again.
class HeapBuilder : public RuntimeBuilder {
public:
  using RuntimeBuilder::RuntimeBuilder;

  /// Whether \p Address, a pointer or a vector or word of one, is in the heap.
  llvm::Value *isInHeap(llvm::Value *Address);
  /// The same for a value that may carry the tag of the module's encoding.
  llvm::Value *refersToHeap(llvm::Value *Word) { return isInHeap(untag(Word)); }
  /// Whether \p Part, which is loaded or stored as one, may be or contain a
  /// heap address or a telling piece of one. Null if its type rules that out.
  llvm::Value *mayHoldAddress(llvm::Value *Part);
  /// An offset in each word that an access of \p T may touch.
  static llvm::SmallVector<uint64_t>
  offsetsInEachWord(llvm::Type *T, const llvm::DataLayout &DL);

  void expose(llvm::Value *Word);

  /// The barrier for a store of the reference \p Stored, at a \p Slot that is
  /// seldom outside the heap. If \p MayBeForeign is false, it is then a root.
  void logReference(llvm::Value *Slot, llvm::Value *Stored, bool MayBeForeign);
  /// Notes that the word at \p Slot, wherever that is, may get a heap address.
  void noteSlot(llvm::Value *Slot);

private:
  llvm::Value *lanesMayHoldAddress(llvm::Value *Part);
  llvm::Value *mayBeTopOfAddress(llvm::Value *Byte);
  llvm::Value *asWord(llvm::Value *V);
  llvm::Value *untag(llvm::Value *Word);
  llvm::Value *heap(uint64_t Field, llvm::Type *Like = nullptr);
  llvm::Value *heapOffset(llvm::Value *Address);
  llvm::Value *lacksBit(uint64_t MapField, llvm::Value *Offset);
  llvm::Value *loadRelaxed(uint64_t ArrayField, llvm::Value *Index);
  void defineNoteSlot(llvm::Function &F);
};

} // namespace stillpoint

#endif
