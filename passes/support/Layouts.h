// Reads and writes StillLayout constants.
#ifndef STILLPOINT_PASSES_SUPPORT_LAYOUTS_H
#define STILLPOINT_PASSES_SUPPORT_LAYOUTS_H

#include "support/References.h"

#include "llvm/IR/Module.h"

#include <optional>
#include <variant>

namespace stillpoint {

/// A StillLayout whose contents are known while compiling.
struct KnownLayout {
  uint64_t Size = 0;
  uint64_t Flags = 0;
  llvm::SmallVector<uint32_t> References;
  bool HasCases = false;
  /// Set if it has a tail.
  std::optional<uint64_t> ElementSize;
  uint64_t CountOffset = 0;

  bool hasAmbiguousWords() const { return (Flags & AmbiguityFlags) != 0; }
  static constexpr uint64_t AmbiguityFlags =
      STILL_LAYOUT_AMBIGUOUS | STILL_LAYOUT_HOLDS_AMBIGUOUS;

  /// The mask for a header, if that says all that the layout does.
  std::optional<uint64_t> referenceMask() const;

  static std::optional<KnownLayout> read(llvm::Value *Layout,
                                         const llvm::DataLayout &DL);
};

/// A layout that applies, whatever any tag says, at an offset in another.
struct NestedLayout {
  uint64_t Offset;
  llvm::Constant *Layout;
};

/// One field of a struct in contract.h, and what to put there.
struct FieldValue {
  size_t Offset;
  size_t Bytes;
  std::variant<uint64_t, llvm::Constant *> Value;
};

// NOLINTBEGIN(bugprone-sizeof-expression): some of the fields are pointers.
#define STILL_FIELD(STRUCT, FIELD, VALUE)                                      \
  FieldValue { offsetof(STRUCT, FIELD), sizeof(STRUCT::FIELD), (VALUE) }
// NOLINTEND(bugprone-sizeof-expression)

/// A constant of a struct in contract.h. Asserts that \p Fields are all of its
/// \p Bytes, in order.
llvm::Constant *buildStruct(llvm::LLVMContext &Context, size_t Bytes,
                            llvm::ArrayRef<FieldValue> Fields);

llvm::Constant *layoutValue(llvm::Module &M, uint64_t Size,
                            llvm::ArrayRef<ReferenceRun> Runs,
                            llvm::ArrayRef<NestedLayout> Nested = {},
                            unsigned Flags = 0);

/// A private constant global.
llvm::GlobalVariable *defineConstant(llvm::Module &M, llvm::Constant *Value,
                                     const llvm::Twine &Name);

/// What `!stillpoint.layout` names in \p Mark, which may be null.
llvm::Constant *markedLayout(const llvm::MDNode *Mark);

/// True of a global that may come to point into the heap.
bool isRootGlobal(const llvm::GlobalVariable &Global);

/// Whether the module could register the words of \p Global that are below \p
/// End.
bool canListAmbiguousWords(const llvm::GlobalVariable &Global, uint64_t End);
/// Has the module register \p Count words at \p Offset in \p Global as
/// ambiguous.
void listAmbiguousWords(llvm::GlobalVariable &Global, uint64_t Offset,
                        uint64_t Count = 1);
/// The offsets that have been listed, in order.
llvm::SmallVector<uint64_t> ambiguousWords(const llvm::GlobalVariable &Global);

} // namespace stillpoint

#endif
