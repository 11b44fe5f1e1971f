// For libFuzzer: any text gets a module or an error. See docs/ml.md.
#include "ml/Compile.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *Text, size_t Size) {
  llvm::LLVMContext Context;
  llvm::StringRef Source(Text, Size);
  auto Result = stillpoint::ml::compile({Source, "fuzz.ml"}, Context, {});
  // Invalid IR is the compiler's fault, unless an external brought it about.
  if (llvm::StringRef(llvm::toString(Result.takeError()))
          .contains("an external has the wrong type") &&
      !Source.contains("external") && !Source.contains("._"))
    std::abort();
  return 0;
}
