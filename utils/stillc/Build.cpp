#include "Build.h"
#include "System.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace stillpoint::driver {
namespace {

std::vector<std::string> pluginOptions(const Options &Request) {
  std::vector<std::string> Result;
  if (Request.Roots != RootModes.front())
    Result.push_back("-stillpoint-roots=" + Request.Roots);
  if (Request.TablesOnly)
    Result.emplace_back("-stillpoint-tables-only");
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
    append_values(Clang, "-mllvm", Option);
  if (Request.Shared)
    Clang.emplace_back("-fPIC");
}

void addLinkerFlags(Command &Clang, const Toolchain &Tools,
                    const Options &Request) {
  Clang.emplace_back("-fuse-ld=lld");
  // GNU ld otherwise keeps every function that the frametable describes.
  if (any_of(Request.Arguments,
             [](const Argument &A) { return A.Text == "-fuse-ld=bfd"; }))
    Clang.emplace_back("-Wl,-z,start-stop-gc");
  if (Request.LTO)
    append_values(Clang, "-Xlinker", "--load-pass-plugin=" + Tools.plugin());
}

Error addLibraries(Command &Clang, const Toolchain &Tools,
                   const Options &Request) {
  SmallVector<StringRef> Names;
  if (!Request.Runtime.empty())
    Clang.push_back(Request.Runtime);
  else if (Request.TablesOnly)
    Names.push_back("libstillpoint_walker.a");
  else if (Request.Roots == "conservative")
    Names.push_back("libstillpoint_conservative.a");
  else
    Names.push_back(Request.SharedRuntime ? "libstillpoint.so"
                                          : "libstillpoint.a");
  for (StringRef Name : Names) {
    Expected<std::string> Path = Tools.library(Request.Target, Name);
    if (!Path)
      return Path.takeError();
    Clang.push_back(*Path);
  }
  if (Request.SharedRuntime)
    append_values(Clang, "-Xlinker",
                  "-rpath=" + Tools.libraryDirectory(Request.Target));
  if (Request.Roots == "conservative")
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

} // namespace

Error build(const Toolchain &Tools, Options Request) {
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
  if (Request.Links)
    if (Error Failure = addLibraries(Clang, Tools, Request))
      return Failure;
  if (!Request.Output.empty())
    append_values(Clang, "-o", Request.Output);
  if (Request.Verbose)
    printCommand(errs(), Clang);
  return execute(Clang);
}

} // namespace stillpoint::driver
