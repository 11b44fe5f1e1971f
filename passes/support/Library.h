// Recognises the functions of the C and C++ libraries. A name alone proves
// nothing: a language may well have a `log` or `round` of its own.
#ifndef STILLPOINT_PASSES_SUPPORT_LIBRARY_H
#define STILLPOINT_PASSES_SUPPORT_LIBRARY_H

#include "llvm/Analysis/TargetLibraryInfo.h"

namespace stillpoint {

/// What a function of Library.def does.
enum class LibraryRole : uint8_t {
  None,
  Leaf,
  SetJump,
  LongJump,
  SwapContext,
  StartsPosixThread,
  JoinsPosixThread,
  StartsCThread,
  SortsWithContext,
  AllocatesUnscanned
};

/// The role of the function that \p V calls.
LibraryRole libraryRoleOf(const llvm::Value *V);

/// What \p V calls, if LLVM knows it by name and prototype, or else NotLibFunc.
llvm::LibFunc libFuncOf(const llvm::Value *V);

/// The same for a function itself.
llvm::LibFunc libFuncDeclaredBy(const llvm::Function &F);

/// True if \p F defines one of the functions below. Other modules, the code
/// generator and the runtime itself will call it as a leaf.
bool replacesLibraryLeaf(llvm::Function &F,
                         llvm::FunctionAnalysisManager &Analyses);

/// Marks as leaves the library functions that \p M declares and that neither
/// block nor call back. True if any is new.
bool markLibraryLeaves(llvm::Module &M,
                       llvm::FunctionAnalysisManager &Analyses);

} // namespace stillpoint

#endif
