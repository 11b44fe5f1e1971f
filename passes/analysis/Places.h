// What declarations and accesses say about the references in a piece of memory.
#ifndef STILLPOINT_PASSES_ANALYSIS_PLACES_H
#define STILLPOINT_PASSES_ANALYSIS_PLACES_H

#include "support/References.h"

#include "llvm/IR/Instructions.h"

#include <optional>

namespace stillpoint {

/// A pointer as the object that it points into, and an offset if that is fixed.
struct Place {
  llvm::Value *Object;
  std::optional<int64_t> Offset;

  static Place of(llvm::Value *Pointer, const llvm::DataLayout &DL);
};

/// The type that \p I loads, stores or exchanges, or null.
llvm::Type *accessedType(const llvm::Instruction &I);
/// The address operand of such an instruction.
llvm::Use &accessedAddress(llvm::Instruction &I);
/// What it may write, or null.
llvm::Value *writtenValue(llvm::Instruction &I);

bool isUnion(llvm::Type *T);
/// True if \p T has room that a front end might use for anything.
bool hasUntypedRoom(llvm::Type *T, const llvm::DataLayout &DL);
/// True of a C union that is big enough for a reference, or a type with one.
bool containsUnion(llvm::Type *T, const llvm::DataLayout &DL);

/// The offsets of the references in the \p Size bytes at \p Pointer, if a
/// declared type tells.
std::optional<llvm::SmallVector<uint64_t>>
declaredReferences(llvm::Value *Pointer, uint64_t Size,
                   const llvm::DataLayout &DL);

enum class Contents : uint8_t {
  RawData,
  /// References are where the declared type has them, and nowhere else.
  AsDeclared,
  Ambiguous
};

/// What \p Variable holds, going by its type and by its function's accesses.
Contents contentsOf(llvm::AllocaInst &Variable);

} // namespace stillpoint

#endif
