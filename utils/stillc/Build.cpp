#include "Build.h"
#include "Lines.h"
#include "ML.h"
#include "System.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace stillpoint::driver {
namespace {

std::vector<std::string> pluginOptions(const Options &Request) {
  std::vector<std::string> Result;
  if (Request.Roots != contract::RootModes.front().Name)
    Result.push_back("-stillpoint-roots=" + Request.Roots);
  if (Request.Links && !Request.SharedRuntime && !Request.LTO)
    Result.emplace_back("-stillpoint-static-runtime");
  if (Request.TablesOnly)
    Result.emplace_back("-stillpoint-tables-only");
  if (Request.Check)
    Result.emplace_back("-stillpoint-run-time-checks");
  if (!Request.TableFormat.empty())
    Result.push_back("-stillpoint-table-format=" + Request.TableFormat);
  return Result;
}

void addCompilerFlags(Command &Clang, const Toolchain &Tools,
                      const Options &Request) {
  if (!isHost(Request.Target))
    Clang.push_back("--target=" + Request.Target.str());
  // Which of these apply depends on the kinds of input.
  append_values(Clang, Request.Optimization, "-Qunused-arguments",
                "-Wno-override-module", "-I" + Tools.includeDirectory(),
                "-fpass-plugin=" + Tools.plugin(),
                // Loads it early enough for -mllvm to know its options.
                "-fplugin=" + Tools.plugin());
  for (const std::string &Option : pluginOptions(Request))
    // The assembler would not know them.
    append_values(Clang, "-Xclang", "-mllvm", "-Xclang", Option);
  if (Request.Shared)
    Clang.emplace_back("-fPIC");
}

void addLinkerFlags(Command &Clang, const Toolchain &Tools,
                    const Options &Request) {
  // After a crash, Clang would take the libraries for sources to report.
  append_values(Clang, "-fuse-ld=lld", "-fno-crash-diagnostics");
  // GNU ld otherwise keeps every function that the frametable describes.
  if (any_of(Request.Arguments,
             [](const Argument &A) { return A.Text == "-fuse-ld=bfd"; }))
    Clang.emplace_back("-Wl,-z,start-stop-gc");
  if (Request.LTO)
    append_values(Clang, "-Xlinker", "--load-pass-plugin=" + Tools.plugin());
  // ThinLTO runs no plugin below this.
  if (Request.LTO && Request.Optimization == "-O0")
    Clang.emplace_back("-Wl,--lto-O1");
}

Error addLibraries(Command &Clang, const Toolchain &Tools,
                   const Options &Request) {
  const bool UsesBoehm =
      Request.rootMode().Finder == contract::RootFinder::Boehm;
  StringRef Name = "libstillpoint.a";
  if (Request.TablesOnly)
    Name = "libstillpoint_walker.a";
  else if (UsesBoehm)
    Name = "libstillpoint_conservative.a";
  else if (Request.SharedRuntime)
    Name = "libstillpoint.so";
  Expected<std::string> Runtime = Request.Runtime.empty()
                                      ? Tools.library(Request.Target, Name)
                                      : Request.Runtime;
  if (!Runtime)
    return Runtime.takeError();
  // Any object may have come from ML, and the linker takes only what is used.
  if (Expected<std::string> ML =
          Tools.library(Request.Target, "libstillpoint_ml.a"))
    Clang.push_back(*ML);
  else if (Request.hasInput(".ml"))
    return ML.takeError();
  else
    consumeError(ML.takeError());
  Clang.push_back(*Runtime);
  if (Request.SharedRuntime)
    append_values(Clang, "-Xlinker",
                  "-rpath=" + Tools.libraryDirectory(Request.Target));
  if (UsesBoehm)
    Clang.emplace_back("-lgc");
  if (Request.Target.isOSWindows())
    append_values(Clang, "-static", "-lstdc++", "-lsynchronization");
  else
    // Loading libstdc++.so would take longer than all the rest of start-up.
    append_values(Clang, Request.SharedRuntime ? "-lstdc++" : "-l:libstdc++.a",
                  "-lm");
  Clang.emplace_back("-pthread");
  return Error::success();
}

/// Replaces each ML input with its IR, or drops it if IR is all that is wanted.
Error translateMLInputs(const Toolchain &Tools, Options &Request,
                        ScratchDirectory &Scratch) {
  for (auto [Index, A] : enumerate(Request.Arguments)) {
    if (!A.isInput(".ml"))
      continue;
    std::string Name =
        (sys::path::stem(A.Text) + (Request.EmitsText ? ".ll" : ".bc")).str();
    std::string IR = Request.Output.empty() ? Name : Request.Output;
    // Clang names its own output after the input.
    if (!Request.EmitsLLVM)
      IR = Scratch.file(Request.Links ? std::to_string(Index) + Name : Name);
    if (Request.Verbose && !Request.EmitsLLVM)
      printCommand(errs(), {"mkdir", "-p", sys::path::parent_path(IR).str()});
    if (Request.Verbose)
      printCommand(errs(), {Tools.stillc(), "--target=" + Request.Target.str(),
                            Request.Debug ? "-g" : "-g0",
                            Request.EmitsText ? "-S" : "-c", "-emit-llvm",
                            A.Text, "-o", IR});
    if (Error Failure = translateML(A.Text, IR, Request.EmitsText, Request))
      return Failure;
    if (!Request.EmitsLLVM)
      A.Text = IR;
  }
  erase_if(Request.Arguments,
           [](const Argument &A) { return A.isInput(".ml"); });
  return Error::success();
}

/// Replaces each input of IR text that has no lines with a copy that has.
Error numberIRInputs(Options &Request, ScratchDirectory &Scratch) {
  for (auto [Index, A] : enumerate(Request.Arguments)) {
    if (!A.isInput(".ll"))
      continue;
    // Clang names its own output after the input.
    std::string Name = (sys::path::stem(A.Text) + ".bc").str();
    std::string Copy =
        Scratch.file(Request.Links ? std::to_string(Index) + Name : Name);
    Expected<bool> IsCopied = copyWithOwnLines(A.Text, Copy, Request.Target);
    if (!IsCopied)
      return IsCopied.takeError();
    if (*IsCopied)
      A.Text = Copy;
  }
  return Error::success();
}

} // namespace

Error build(const Toolchain &Tools, Options Request) {
  Command Libraries;
  if (Request.Links)
    if (Error Failure = addLibraries(Libraries, Tools, Request))
      return Failure;
  ScratchDirectory Scratch;
  if (Request.Check && Request.Debug)
    if (Error Failure = numberIRInputs(Request, Scratch))
      return Failure;
  if (Error Failure = translateMLInputs(Tools, Request, Scratch))
    return Failure;
  if (!Request.hasInput(""))
    return Error::success();

  Command Clang = {Tools.clang()};
  addCompilerFlags(Clang, Tools, Request);
  if (Request.Links)
    addLinkerFlags(Clang, Tools, Request);
  bool LanguageIsGiven = false;
  for (const Argument &A : Request.Arguments) {
    Clang.push_back(A.Text);
    LanguageIsGiven |= StringRef(A.Text).starts_with("-x");
  }
  if (LanguageIsGiven && Request.Links)
    Clang.emplace_back("-xnone");
  append_range(Clang, Libraries);
  if (!Request.Output.empty())
    append_values(Clang, "-o", Request.Output);
  if (Request.Verbose)
    printCommand(errs(), Clang);
  return execute(Clang);
}

} // namespace stillpoint::driver
