// Calls a function that is compiled at its first call, with a root live over
// that call, while another thread keeps asking for collections.
#include <stillpoint/Compiler.h>

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

#include <atomic>
#include <thread>

using namespace llvm;

/// The arguments are an IR file, and how many threads are to compile.
int main(int /*Count*/, char **Arguments) {
  ExitOnError Check;
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto JIT = Check(orc::LLLazyJITBuilder()
                       .setNumCompileThreads(std::stoi(Arguments[2]))
                       .create());
  Check(stillpoint::attachToJIT(*JIT));

  auto Context = std::make_unique<LLVMContext>();
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Arguments[1], Problem, *Context);
  if (!M) {
    Problem.print(Arguments[0], errs());
    return 1;
  }
  Check(JIT->addLazyIRModule({std::move(M), std::move(Context)}));
  auto *Churn = Check(JIT->lookup("churn")).toPtr<void()>();
  auto *Answer = Check(JIT->lookup("answer")).toPtr<int64_t()>();

  Churn();
  std::atomic<bool> Done = false;
  std::thread Other([&] {
    while (!Done)
      Churn();
  });
  outs() << Answer() << "\n";
  Done = true;
  Other.join();
}
