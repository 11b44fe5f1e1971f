#include "ml/Compile.h"

#include "emit/Emit.h"
#include "lower/Lower.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"

namespace stillpoint::ml {

/// Enough for every stage at the limits in Context.h. Few of its pages are
/// used.
constexpr unsigned StackBytes = 1U << 30;

static void runStages(Context &C, StringRef Text, llvm::Module &M,
                      const Options &Opts) {
  StringRef File = M.getSourceFileName();
  std::string Name = llvm::sys::path::stem(File).str();
  Name[0] = llvm::toUpper(Name[0]);
  Typer Front(C);
  Front.checkProgram(Name, C.addFile(File, Text));
  if (C.failed())
    return;
  core::TypeTable Types(C, Front.Builtin);
  core::Program P = core::Lowering(Front, Types).run();
  if (C.failed())
    return;
  P = core::specialize(Types, P);
  if (C.failed())
    return;
  core::unpackTuples(Types, P);
  core::rewriteTailCons(Types, P);
  core::Emitter(Types, P, M, Opts.DebugInfo).run();

  // Only an `external` whose type is wrong can get this far and fail.
  std::string Faults;
  if (llvm::raw_string_ostream OS(Faults); llvm::verifyModule(M, &OS))
    C.error({}, "an external has the wrong type: " + Faults);
}

llvm::Expected<std::unique_ptr<llvm::Module>>
compile(llvm::MemoryBufferRef Source, llvm::LLVMContext &IRContext,
        const Options &Opts) {
  Context C;
  auto M =
      std::make_unique<llvm::Module>(Source.getBufferIdentifier(), IRContext);
  llvm::thread(std::optional(StackBytes), [&] {
    runStages(C, Source.getBuffer(), *M, Opts);
  }).join();
  if (C.failed())
    return llvm::createStringError(C.firstError().rtrim());
  return M;
}

} // namespace stillpoint::ml
