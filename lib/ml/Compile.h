// The ML front end: a subset of OCaml in, ordinary LLVM IR out.
//
//   Lexer, Parser   text to syntax trees
//   Typer           names and Hindley-Milner types
//   Lower           a copy of each reachable definition for each type it is
//                   used at, in the small Core language
//   Specialize      closures away: Core becomes first-order
//   Unpack          a tuple argument becomes several
//   TailCons        recursion under a constructor becomes a loop
//   Layout          what each type is in registers and in the heap
//   Emit            LLVM IR, through Stillpoint's public contract
#ifndef STILLPOINT_LIB_ML_COMPILE_H
#define STILLPOINT_LIB_ML_COMPILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace stillpoint::ml {

struct Options {
  bool DebugInfo = false;
};

/// Compiles a whole program, with the library modules that it uses, to a module
/// that has no triple or data layout yet. Link it with libstillpoint_ml.a, the
/// runtime and libm. An error's text is complete: place, cause and source line.
llvm::Expected<std::unique_ptr<llvm::Module>>
compile(llvm::MemoryBufferRef Source, llvm::LLVMContext &Context,
        const Options &Opts);

} // namespace stillpoint::ml

#endif
