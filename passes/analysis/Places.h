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

/// Finds places in unoptimised code, through variables that are assigned once.
class PlaceFinder {
public:
  explicit PlaceFinder(const llvm::DataLayout &DL) : DL(DL) {}
  Place find(llvm::Value *Pointer);

private:
  llvm::Value *soleValue(llvm::AllocaInst &Variable);

  const llvm::DataLayout &DL;
  llvm::DenseMap<llvm::AllocaInst *, llvm::Value *> SoleValues;
};

/// The type that \p I loads, stores or exchanges, or null.
llvm::Type *accessedType(const llvm::Instruction &I);
/// The address operand of such an instruction.
llvm::Use &accessedAddress(llvm::Instruction &I);
/// What it may write, or null.
llvm::Value *writtenValue(llvm::Instruction &I);

/// True if \p T is big enough for a whole address, and is no reference or
/// float.
bool mayCarryUntypedWord(llvm::Type *T, const llvm::DataLayout &DL);
/// True of an integer that is smaller than a word, or a vector of them.
bool isPieceOfWord(llvm::Type *T);
/// True if \p I stores such a piece as it found it, as a swap of bytes does.
bool mayCopyPieceOfAddress(llvm::Instruction &I);
/// True if C's type-based alias \p Tag is of a number, and not of char.
bool isAliasTagOfNumber(const llvm::MDNode &Tag);

/// True if \p T has room that a front end might use for anything.
bool hasUntypedRoom(llvm::Type *T, const llvm::DataLayout &DL);
/// True of a C union that is big enough for a reference, or a type with one.
bool containsUnion(llvm::Type *T, const llvm::DataLayout &DL);

/// The offsets of the references in the \p Size bytes at \p Pointer, if a
/// declared type tells. With \p RestMustBeNumbers, it must also rule out that
/// the other bytes hold addresses.
std::optional<llvm::SmallVector<uint64_t>>
declaredReferences(llvm::Value *Pointer, uint64_t Size,
                   const llvm::DataLayout &DL, bool RestMustBeNumbers = false);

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
