#include "ML.h"
#include "System.h"

#include "ml/Compile.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace stillpoint::driver {

Error translateML(StringRef Source, StringRef Output, bool AsText,
                  const Options &Request) {
  auto Text = MemoryBuffer::getFile(Source);
  if (!Text)
    return createFileError(Source, Text.getError());
  LLVMContext Context;
  auto Result = ml::compile(**Text, Context, {.DebugInfo = Request.Debug});
  if (!Result) {
    errs() << StringRef(toString(Result.takeError())).rtrim('\n') << '\n';
    return reportedFailure();
  }
  Module &M = **Result;
  M.setTargetTriple(Request.Target);
  M.setDataLayout(Request.Target.computeDataLayout());
  return writeToOutput(Output, [&](raw_ostream &OS) {
    if (AsText)
      M.print(OS, nullptr);
    else
      WriteBitcodeToFile(M, OS);
    return Error::success();
  });
}

} // namespace stillpoint::driver
