#include "compare/Plan.h"
#include "Options.h"
#include "Toolchain.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace stillpoint::driver {
namespace {

/// Reads `--json`, `--json=FILE` or `--json FILE.json`, given the part of the
/// option after its name.
std::string takeReportPath(StringRef Rest, ArrayRef<StringRef> &Words,
                           StringRef Extension, StringRef Default) {
  if (Rest.consume_front("="))
    return Rest.str();
  if (!Words.empty() && Words.front().ends_with(Extension))
    return Words.consume_front().str();
  return Default.str();
}

Error takeCompareOption(StringRef Word, ArrayRef<StringRef> &Words,
                        Plan &Result) {
  auto [Name, Value] = Word.split('=');
  StringRef Rest = Word.drop_front(Name.size());
  if (Rest.empty() && !Words.empty() &&
      is_contained({"--runs", "--timeout", "--roots", "--input"}, Name))
    Value = Words.consume_front();
  if (Rest == "=" && (Name == "--json" || Name == "--html"))
    return failure("'" + Word + "' needs a file name");
  if (Name == "--runs" || Name == "--timeout") {
    unsigned &Count = Name == "--runs" ? Result.Runs : Result.TimeoutSeconds;
    if (Value.getAsInteger(10, Count) || Count == 0)
      return failure("'" + Word + "' needs a positive number, as in " + Name +
                     "=5");
  } else if (Name == "--roots") {
    SmallVector<StringRef> Modes(split(Value, ','));
    Result.Modes.assign(Modes.begin(), Modes.end());
  } else if (Name == "--input") {
    Result.Input = Value;
  } else if (Name == "--json") {
    Result.JSON = takeReportPath(Rest, Words, ".json", "-");
  } else if (Name == "--html") {
    Result.HTML = takeReportPath(Rest, Words, ".html", "compare.html");
  } else if (Word == "--ignore-output") {
    Result.ChecksOutput = false;
  } else if (Word == "--help" || Word == "-h") {
    Result.WantsHelp = true;
  } else {
    Result.CompilerOptions.push_back(Word.str());
    if (takesValue(Word) && !Words.empty())
      Result.CompilerOptions.push_back(Words.consume_front().str());
  }
  return Error::success();
}

Error checkReport(StringRef Path, const Plan &P) {
  auto IsSame = [&](StringRef Other) {
    return sys::fs::equivalent(Path, Other);
  };
  if (any_of(P.Files, IsSame) ||
      (sys::fs::is_regular_file(P.Input) && IsSame(P.Input)))
    return failure("'" + Path + "' is both an input and a report");
  if (sys::fs::is_directory(Path))
    return failure("'" + Path + "' is a directory");
  if (StringRef Folder = sys::path::parent_path(Path);
      !Folder.empty() && !sys::fs::is_directory(Folder))
    return failure("cannot write '" + Path + "': no such directory");
  return Error::success();
}

/// Finds now what would otherwise fail after minutes of runs.
Error checkPlan(const Plan &P) {
  for (const std::string &Mode : P.Modes) {
    std::string Roots = "--roots=" + Mode;
    SmallVector<StringRef> Words = {Roots};
    append_range(Words, P.CompilerOptions);
    append_range(Words, P.Files);
    Expected<Options> Request = parseOptions(Words);
    if (!Request)
      return Request.takeError();
    if (!Request->Links || !Request->Output.empty() || Request->LTO ||
        Request->Shared || !isHost(Request->Target))
      return failure("compare builds and runs the program itself, so it takes "
                     "no -o, -c, -S, -flto, -shared or --target");
    if (count(P.Modes, Mode) > 1)
      return failure("--roots names '" + Mode + "' twice");
  }
  for (StringRef File : P.Files)
    if (!is_contained({".ll", ".bc", ".c", ".ml"}, sys::path::extension(File)))
      return failure("'" + File +
                     "' is not source: compare takes .ll, .bc, .c "
                     "and .ml files, and native libraries by -l and -Wl");
  if (!sys::fs::is_regular_file(P.Input) && P.Input != "/dev/null")
    return failure("'" + P.Input + "' is not a file that each run can read");
  if (!P.JSON.empty() && P.JSON == P.HTML)
    return failure("--json and --html both name '" + P.JSON + "'");
  return joinErrors(checkReport(P.JSON, P), checkReport(P.HTML, P));
}

} // namespace

StringRef compareUsage() {
  return R"(Builds a program with each way of finding roots, runs them in turn, checks
that their output agrees, and compares them.

usage: stillc compare [OPTION...] FILE [ARG...]
       stillc compare [OPTION...] FILE... -- [ARG...]

  --roots=A,B,...    the modes to compare (default: all)
  --runs=N           runs of each mode (default 5)
  --timeout=SECONDS  give up on a run that takes longer
  --input=FILE       standard input for each run
  --ignore-output    for a program whose output differs from run to run
  --json[=FILE]      write the data as JSON (default: standard output)
  --html[=FILE]      write a page with charts and assembly (default: compare.html)

Other options before FILE go to the compiler.
)";
}

Expected<Plan> parsePlan(ArrayRef<StringRef> Words) {
  Plan Result;
  Result.Modes = rootModeNames();
  if (sys::fs::is_regular_file("/dev/stdin"))
    Result.Input = "/dev/stdin";
  bool HasSeparator = is_contained(Words, "--");
  while (!Words.empty() && (HasSeparator || Result.Files.empty())) {
    StringRef Word = Words.consume_front();
    if (Word == "--")
      break;
    if (!Word.starts_with("-"))
      Result.Files.push_back(Word.str());
    else if (Error Failure = takeCompareOption(Word, Words, Result))
      return Failure;
  }
  // Nobody means our own report options for their program, unless after `--`.
  while (!Words.empty()) {
    StringRef Word = Words.consume_front();
    if (HasSeparator ||
        !is_contained({"--json", "--html"}, Word.split('=').first))
      Result.ProgramArguments.push_back(Word.str());
    else if (Error Failure = takeCompareOption(Word, Words, Result))
      return Failure;
  }
  if (!Result.WantsHelp)
    if (Error Failure = checkPlan(Result))
      return Failure;
  return Result;
}

} // namespace stillpoint::driver
