#include "compare/Compare.h"
#include "compare/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

#include <csignal>
#include <cstring>

using namespace llvm;

namespace stillpoint::driver {
namespace {

/// Counts steps on standard error: in place on a terminal, else a line each.
class Progress {
public:
  explicit Progress(size_t Steps) : Steps(Steps) {}
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { errs() << (InPlace ? ClearLine : ""); }

  void step(const Twine &What) {
    errs() << (InPlace ? ClearLine : "") << formatv("[{0}/{1}] ", ++Done, Steps)
           << What << (InPlace ? "" : "\n");
  }
  void skip(size_t Count) { Steps -= Count; }

private:
  static constexpr const char *ClearLine = "\r\033[K";
  bool InPlace = errs().is_displayed();
  size_t Steps;
  size_t Done = 0;
};

std::string describeDifference(const Run &Left, const Run &Right) {
  if (Left.Status != Right.Status)
    return formatv("exit status {0} against {1}", Left.Status, Right.Status);
  size_t At = mismatch(Left.Output, Right.Output).first - Left.Output.begin();
  StringRef Common = StringRef(Left.Output).take_front(At);
  auto LineOf = [&](StringRef Text) {
    return Text.substr(Common.rfind('\n') + 1)
        .split('\n')
        .first.take_front(200);
  };
  return formatv("line {0} of the output is '{1}' against '{2}'",
                 Common.count('\n') + 1, LineOf(Left.Output),
                 LineOf(Right.Output));
}

class Comparison {
public:
  Comparison(const Toolchain &Tools, const Plan &P)
      : Tools(Tools), P(P), Shown(P.Modes.size() * (1 + P.Runs)) {}

  Expected<std::vector<Contender>> run() {
    if (Error Failure = buildAll())
      return Failure;
    // In turn, so that the machine's noise falls on all alike.
    for (unsigned Round = 1; Round <= P.Runs; ++Round)
      for (Contender &C : All)
        if (C.Refusal.empty())
          if (Error Failure = runOnce(C, Round))
            return Failure;
    return std::move(All);
  }

private:
  /// Returns the time taken, or the compiler's own words as the error.
  Expected<double> stillc(const Contender &C, const Command &Arguments) {
    Command Words = {Tools.stillc(), "--roots=" + C.Mode};
    append_range(Words, Arguments);
    // As it would be if compiled and linked in one step.
    if (!is_contained(P.CompilerOptions, "--shared-runtime"))
      append_values(Words, "-mllvm", "-stillpoint-static-runtime");
    append_range(Words, P.CompilerOptions);
    Expected<Run> Result = measure(Tools, Words);
    if (!Result)
      return Result.takeError();
    if (!Result->succeeded())
      return failure(StringRef(Result->Errors).rtrim());
    return Result->Seconds;
  }

  Error compileFile(Contender &C, const std::string &File,
                    const std::string &Object) {
    Expected<double> Seconds = stillc(C, {"-c", File, "-o", Object});
    if (!Seconds)
      return Seconds.takeError();
    C.CompileSeconds += *Seconds;
    std::string Assembly = Scratch.file("code.s");
    if (Error Failure = stillc(C, {"-S", "-mllvm", "-stillpoint-annotate-roots",
                                   File, "-o", Assembly})
                            .takeError())
      return Failure;
    C.Compiled.addAssembly(readFile(Assembly));
    return C.Compiled.addObject(Object);
  }

  Error buildOne(Contender &C) {
    C.Executable = Scratch.file(C.Mode);
    Command Link = {"-o", C.Executable};
    for (auto [Index, File] : enumerate(P.Files)) {
      Link.push_back(Scratch.file(Twine(Index) + ".o"));
      if (Error Failure = compileFile(C, File, Link.back()))
        return Failure;
    }
    return stillc(C, Link).takeError();
  }

  Error buildAll() {
    for (const std::string &Mode : P.Modes) {
      Shown.step("building " + Mode);
      Contender &C = All.emplace_back();
      C.Mode = Mode;
      if (Error Failure = buildOne(C)) {
        // A program that the first mode refuses is most likely just wrong.
        if (All.size() == 1)
          return failure("cannot build with " + Mode + ":\n" +
                         toString(std::move(Failure)));
        C.Refusal = StringRef(toString(std::move(Failure))).split('\n').first;
        Shown.skip(P.Runs);
      }
    }
    return Error::success();
  }

  Error runOnce(Contender &C, unsigned Round) {
    Shown.step(formatv("running {0} ({1} of {2})", C.Mode, Round, P.Runs));
    Command Words = {C.Executable};
    append_range(Words, P.ProgramArguments);
    Expected<Run> Result = measure(Tools, Words, P.Input, P.TimeoutSeconds);
    if (!Result)
      return Result.takeError();
    if (Result->Signal == SIGALRM && P.TimeoutSeconds != 0)
      return failure(formatv("with {0} the program ran for more than {1} s",
                             C.Mode, P.TimeoutSeconds));
    if (Result->Signal != 0)
      return failure(formatv("with {0} the program was killed: {1}\n{2}",
                             C.Mode, strsignal(Result->Signal),
                             Result->Errors));
    // Nobody wants the time that it takes to print a usage message.
    if (Result->Status != 0 && P.ChecksOutput && All.front().Runs.empty())
      return failure(
          formatv("with {0} the program failed with status {1}; if that is "
                  "expected, add --ignore-output\n{2}",
                  C.Mode, Result->Status, Result->Errors));
    C.Runs.push_back(std::move(*Result));
    return P.ChecksOutput ? checkAgreement(C) : Error::success();
  }

  Error checkAgreement(Contender &C) {
    const Run &First = All.front().Runs.front();
    Run &Last = C.Runs.back();
    if (Last.Output != First.Output || Last.Status != First.Status)
      return failure(formatv(
          "{0} disagrees with {1}: {2}\nIf the program's output "
          "varies by itself, add --ignore-output.",
          C.Mode, &C == &All.front() ? "its own first run" : All.front().Mode,
          describeDifference(Last, First)));
    if (&Last != &First)
      Last.Output = std::string();
    return Error::success();
  }

  const Toolchain &Tools;
  const Plan &P;
  Progress Shown;
  ScratchDirectory Scratch;
  std::vector<Contender> All;
};

/// Adds to the user's own settings, which the runs inherit.
void askForStatistics() {
  std::string Settings = sys::Process::GetEnv("STILL_OPTIONS").value_or("");
  Settings += Settings.empty() ? "stats=1" : ":stats=1";
  setenv("STILL_OPTIONS", Settings.c_str(), 1);
}

} // namespace

Error compare(const Toolchain &Tools, ArrayRef<StringRef> Words) {
  Expected<Plan> P = parsePlan(Words);
  if (!P)
    return P.takeError();
  if (P->WantsHelp) {
    outs() << compareUsage();
    return Error::success();
  }
  askForStatistics();
  Expected<std::vector<Contender>> All = Comparison(Tools, *P).run();
  if (!All)
    return All.takeError();

  auto Write = [&](StringRef Path, auto Print) -> Error {
    if (Path.empty())
      return Error::success();
    return writeToOutput(Path, [&](raw_ostream &OS) {
      Print(OS, *P, *All);
      return Error::success();
    });
  };
  if (P->JSON != "-" && P->HTML != "-")
    printTable(outs(), *P, *All);
  outs().flush();
  if (Error Failure = Write(P->JSON, printData))
    return Failure;
  if (Error Failure = Write(P->HTML, printPage))
    return Failure;
  if (!P->HTML.empty() && P->HTML != "-")
    errs() << "Wrote " << P->HTML << '\n';
  return Error::success();
}

} // namespace stillpoint::driver
