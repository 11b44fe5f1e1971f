// stillc: clang with the Stillpoint plugin, runtime and ML front end.
#include "Build.h"
#include "compare/Compare.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace stillpoint::driver;

static constexpr const char *Usage =
    R"(Compiles and links programs that use the Stillpoint garbage collector.

usage: stillc [OPTION...] FILE... [-o OUT]
       stillc compare [OPTION...] FILE [ARG...]     (see stillc compare --help)

Each FILE is LLVM IR (.ll, .bc), C (.c), C++ (.cpp), ML (.ml) or an object
(.o, .a, .so).

  -O0 -O1 -O2 -O3       optimisation level (default -O2)
  -g                    emit debug information
  --check               make the program stop at a false layout, mark or
                        encoding, and name its line; implies -g
  -c                    write an object file
  -S                    write assembly
  -emit-llvm            with -S or -c, write LLVM IR
  -flto[=thin]          optimise at link time
  -shared               link a shared library
  -o OUT                name the output
  -v                    print the commands that do the same without stillc
  --target=TRIPLE       aarch64-linux-gnu, x86_64-w64-windows-gnu, ...
                        (default: the IR's own triple, or else this machine)
  --roots=MODE          how roots are found; the first is the default
{0}  --tables-only         emit frametables for a collector of your own
  --table-format=ocaml  emit them as OCaml 5.3 does
  --shared-runtime      link libstillpoint.so, to load managed libraries
  --runtime=FILE        link FILE as the runtime
  --help, --version

Any other option goes to clang. STILLPOINT_CLANG names the clang to run.
)";

static void printUsage() {
  std::string Modes;
  for (const auto &Mode : stillpoint::contract::RootModes)
    Modes += formatv("      {0,-18}{1}\n", Mode.Name, Mode.Description);
  outs() << formatv(Usage, Modes);
}

static Error runDriver(const char *Argv0, ArrayRef<StringRef> Words) {
  bool Compares = !Words.empty() && Words.front() == "compare";
  if (!Compares &&
      (is_contained(Words, "--help") || is_contained(Words, "-h"))) {
    printUsage();
    return Error::success();
  }
  if (!Compares && is_contained(Words, "--version")) {
    outs() << "stillc " STILLPOINT_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
    return Error::success();
  }
  Expected<Toolchain> Tools = Toolchain::find(Argv0);
  if (!Tools)
    return Tools.takeError();
  if (Compares)
    return compare(*Tools, Words.drop_front());
  Expected<Options> Request = parseOptions(Words);
  if (!Request)
    return Request.takeError();
  return build(*Tools, std::move(*Request));
}

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  Error Failure =
      runDriver(Argv[0], SmallVector<StringRef>(Argv + 1, Argv + Argc));
  if (!Failure)
    return 0;
  if (std::string Message = toString(std::move(Failure)); !Message.empty())
    WithColor::error(errs(), "stillc") << Message << '\n';
  return 1;
}
