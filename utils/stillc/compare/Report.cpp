#include "compare/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <functional>

using namespace llvm;

namespace stillpoint::driver {
namespace {

constexpr StringLiteral PageTemplate =
#include "Page.inc"
    ;

/// A row of the table, a key of the JSON, and a chart on the page.
struct Metric {
  StringLiteral Key;
  StringLiteral Label;
  /// Turns the value of Key into the unit that Label names.
  double Scale;
  int Decimals;
  double (*Of)(const Contender &);
};

template <typename FigureT>
std::vector<double> sortedFigures(const Contender &C, FigureT Figure) {
  std::vector<double> Values;
  Values.reserve(C.Runs.size());
  for (const Run &R : C.Runs)
    Values.push_back(std::invoke(Figure, R));
  sort(Values);
  return Values;
}

template <auto Figure> double medianOf(const Contender &C) {
  std::vector<double> Values = sortedFigures(C, Figure);
  return (Values[(Values.size() - 1) / 2] + Values[Values.size() / 2]) / 2;
}

template <uint64_t Code::*Figure> double countOf(const Contender &C) {
  return C.Compiled.*Figure;
}

double programSeconds(const Run &R) { return R.Seconds - R.CollectorSeconds; }

double spreadSeconds(const Contender &C) {
  std::vector<double> Values = sortedFigures(C, &Run::Seconds);
  return Values.back() - Values.front();
}

double compileSeconds(const Contender &C) { return C.CompileSeconds; }

constexpr double Milli = 1000;
constexpr double Mebi = 1.0 / (1 << 20);
constexpr std::array<Metric, 12> Metrics = {{
    {"run_seconds", "run time, median (ms)", Milli, 1, medianOf<&Run::Seconds>},
    {"spread_seconds", "spread, max - min (ms)", Milli, 1, spreadSeconds},
    {"program_seconds", "in the program (ms)", Milli, 1,
     medianOf<programSeconds>},
    {"collector_seconds", "in the collector (ms)", Milli, 1,
     medianOf<&Run::CollectorSeconds>},
    {"longest_pause_seconds", "longest pause (ms)", Milli, 2,
     medianOf<&Run::LongestPauseSeconds>},
    {"cpu_seconds", "CPU time (ms)", Milli, 1, medianOf<&Run::CPUSeconds>},
    {"peak_bytes", "peak memory (MiB)", Mebi, 1, medianOf<&Run::PeakBytes>},
    {"code_bytes", "code size (bytes)", 1, 0, countOf<&Code::CodeBytes>},
    {"table_bytes", "table size (bytes)", 1, 0, countOf<&Code::TableBytes>},
    {"compile_seconds", "compile time (ms)", Milli, 0, compileSeconds},
    {"root_stores", "root stores in the code", 1, 0,
     countOf<&Code::RootStores>},
    {"root_loads", "root loads in the code", 1, 0, countOf<&Code::RootLoads>},
}};

json::Array textsOf(ArrayRef<std::string> Words) {
  json::Array Result;
  for (const std::string &Word : Words)
    Result.push_back(json::fixUTF8(Word));
  return Result;
}

/// Each line is its text, and a word for the root traffic in it.
json::Array assemblyOf(const Code &Compiled) {
  json::Array Functions;
  for (const AssemblyFunction &F : Compiled.Functions) {
    json::Array Lines;
    for (const AssemblyLine &Line : F.Lines)
      Lines.push_back(
          json::Array{json::fixUTF8(Line.Text), Line.StoresRoot  ? "store"
                                                : Line.LoadsRoot ? "load"
                                                                 : ""});
    Functions.push_back(json::Object{{"name", json::fixUTF8(F.Name)},
                                     {"lines", std::move(Lines)}});
  }
  return Functions;
}

json::Object dataOf(const Plan &P, ArrayRef<Contender> All, bool WithAssembly) {
  json::Array Modes;
  json::Object Refused;
  for (const Contender &C : All) {
    if (!C.Refusal.empty()) {
      Refused[C.Mode] = json::fixUTF8(C.Refusal);
      continue;
    }
    json::Object Mode{{"mode", C.Mode},
                      {"each_run_seconds", sortedFigures(C, &Run::Seconds)}};
    for (const Metric &M : Metrics)
      Mode[M.Key] = M.Of(C);
    if (WithAssembly)
      Mode["functions"] = assemblyOf(C.Compiled);
    Modes.push_back(std::move(Mode));
  }
  return json::Object{{"files", textsOf(P.Files)},
                      {"arguments", textsOf(P.ProgramArguments)},
                      {"runs", P.Runs},
                      {"outputs_checked", P.ChecksOutput},
                      {"modes", std::move(Modes)},
                      {"refused", std::move(Refused)}};
}

} // namespace

void printTable(raw_ostream &OS, const Plan &P, ArrayRef<Contender> All) {
  auto Built = make_filter_range(
      All, [](const Contender &C) { return C.Refusal.empty(); });
  auto Row = [&](StringRef Label,
                 function_ref<std::string(const Contender &)> Cell) {
    OS << left_justify(Label, 23);
    for (const Contender &C : Built)
      OS << right_justify(Cell(C), std::max<size_t>(C.Mode.size(), 8) + 2);
    OS << '\n';
  };
  Row("", [](const Contender &C) { return C.Mode; });
  Row("relative run time", [&](const Contender &C) {
    auto Time = medianOf<&Run::Seconds>;
    return formatv("{0:f2}x", Time(C) / Time(*Built.begin())).str();
  });
  for (const Metric &M : Metrics)
    Row(M.Label, [&](const Contender &C) {
      std::string Text;
      raw_string_ostream(Text) << format("%.*f", M.Decimals, M.Of(C) * M.Scale);
      return Text;
    });
  OS << formatv("\n{0} run{1} of each; {2}.\n", P.Runs, P.Runs == 1 ? "" : "s",
                P.ChecksOutput ? "the outputs agree" : "outputs not checked");
  for (const Contender &C : All)
    if (!C.Refusal.empty())
      OS << "Not built with " << C.Mode << ": " << C.Refusal << '\n';
}

void printData(raw_ostream &OS, const Plan &P, ArrayRef<Contender> All) {
  OS << formatv("{0:2}\n", json::Value(dataOf(P, All, false)));
}

void printPage(raw_ostream &OS, const Plan &P, ArrayRef<Contender> All) {
  json::Object Data = dataOf(P, All, true);
  json::Array Shown;
  for (const Metric &M : Metrics)
    Shown.push_back(json::Object{{"key", M.Key},
                                 {"label", M.Label},
                                 {"scale", M.Scale},
                                 {"decimals", M.Decimals}});
  Data["metrics"] = std::move(Shown);
  std::string Text = formatv("{0}", json::Value(std::move(Data)));
  auto [Before, After] = PageTemplate.split("{{DATA}}");
  // Without a '<', nothing in the data can end its script element.
  OS << Before << join(SmallVector<StringRef>(split(Text, '<')), "\\u003c")
     << After;
}

} // namespace stillpoint::driver
