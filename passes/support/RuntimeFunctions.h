// Recognises the runtime's functions by <stillpoint/abi/Functions.def>.
#ifndef STILLPOINT_PASSES_SUPPORT_RUNTIMEFUNCTIONS_H
#define STILLPOINT_PASSES_SUPPORT_RUNTIMEFUNCTIONS_H

#include "support/Prototype.h"

#include <optional>

namespace stillpoint {

enum class RuntimeFunction : uint8_t {
#define STILL_FUNCTION(NAME, PROTOTYPE, PROPERTIES) NAME,
#include "stillpoint/abi/Functions.def"
};

/// One row of the table, which explains the properties.
struct RuntimeFunctionInfo {
  enum Property : uint8_t {
    Ordinary = 0,
    Leaf = 1 << 0,
    Allocates = 1 << 1,
    Collects = 1 << 2,
    Inlined = 1 << 3,
    Stub = 1 << 4,
    Inserted = 1 << 5,
    NoSymbol = 1 << 6,
    OnBoehm = 1 << 7
  };

  RuntimeFunction Which;
  llvm::StringLiteral Name;
  Prototype Type;
  unsigned Properties;

  /// Whether it has any of \p Wanted.
  bool has(unsigned Wanted) const { return (Properties & Wanted) != 0; }

  static const RuntimeFunctionInfo &of(RuntimeFunction Which);
  /// Null unless \p Callee is a declaration with the name of one.
  static const RuntimeFunctionInfo *declaredBy(const llvm::Value *Callee);
  /// Null unless \p V is a call of such a declaration, with suitable types.
  static const RuntimeFunctionInfo *calledBy(const llvm::Value *V);
};

/// Null if \p M does not declare it.
llvm::Function *declarationOf(const llvm::Module &M, RuntimeFunction Which);

bool calls(const llvm::Value *V, RuntimeFunction Which);

/// Whether \p V calls a function of the runtime that has any of \p Properties.
bool callsRuntimeFunctionThat(const llvm::Value *V, unsigned Properties);

} // namespace stillpoint

#endif
