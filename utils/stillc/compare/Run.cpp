#include "compare/Run.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace stillpoint::driver {
namespace {

/// A figure in milliseconds that `stats=1` prints. A program that never used
/// the heap prints none.
double secondsIn(StringRef Statistics, StringRef Pattern) {
  SmallVector<StringRef, 2> Groups;
  double Milliseconds = 0;
  if (Regex(Pattern, Regex::Newline).match(Statistics, &Groups))
    Groups[1].getAsDouble(Milliseconds);
  return Milliseconds / 1000;
}

} // namespace

Expected<Run> measure(const Toolchain &Tools, const Command &Words,
                      StringRef Input, unsigned TimeoutSeconds) {
  ScratchDirectory Scratch;
  std::string Report = Scratch.file("report");
  std::string Output = Scratch.file("output");
  std::string Errors = Scratch.file("errors");
  Command Measured = {Tools.measurer(), Report, std::to_string(TimeoutSeconds)};
  append_range(Measured, Words);
  if (Error Failure = execute(Measured, {Input, Output, Errors}))
    return joinErrors(std::move(Failure), failure(readFile(Errors)));

  Run Result;
  Result.Output = readFile(Output);
  Result.Errors = readFile(Errors);
  Result.CollectorSeconds =
      secondsIn(Result.Errors, "pauses.*total ([0-9.]+) ms");
  Result.LongestPauseSeconds =
      secondsIn(Result.Errors, "pauses.*max ([0-9.]+) ms");
  Expected<json::Value> Figures = json::parse(readFile(Report));
  if (!Figures)
    return Figures.takeError();
  json::Path::Root Problem;
  json::ObjectMapper Read(*Figures, Problem);
  if (!(Read && Read.map("wall", Result.Seconds) &&
        Read.map("cpu", Result.CPUSeconds) &&
        Read.map("peak_bytes", Result.PeakBytes) &&
        Read.map("status", Result.Status) && Read.map("signal", Result.Signal)))
    return Problem.getError();
  return Result;
}

} // namespace stillpoint::driver
