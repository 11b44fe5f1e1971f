// Defines `churn` by compiling the IR file that $CHURN_SOURCE names.

#include <stillpoint/Compiler.h>

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

extern "C" long churn(long Depth, long Trees) {
  const ExitOnError Check("churn: ");
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  std::unique_ptr<orc::LLJIT> JIT = Check(orc::LLJITBuilder().create());
  Check(stillpoint::attachToJIT(*JIT));
  auto Context = std::make_unique<LLVMContext>();
  SMDiagnostic Problem;
  std::unique_ptr<Module> M =
      parseIRFile(std::getenv("CHURN_SOURCE"), Problem, *Context);
  Check(M ? JIT->addIRModule({std::move(M), std::move(Context)})
          : createStringError(Problem.getMessage()));
  return Check(JIT->lookup("churn")).toPtr<long(long, long)>()(Depth, Trees);
}
