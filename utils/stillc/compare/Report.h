// The results of a comparison, as a table, as JSON and as a page.
#ifndef STILLPOINT_UTILS_STILLC_COMPARE_REPORT_H
#define STILLPOINT_UTILS_STILLC_COMPARE_REPORT_H

#include "compare/Code.h"
#include "compare/Plan.h"
#include "compare/Run.h"

namespace stillpoint::driver {

struct Contender {
  std::string Mode;
  /// Why the program cannot be built in this mode; empty if it can.
  std::string Refusal;
  std::string Executable;
  double CompileSeconds = 0;
  Code Compiled;
  std::vector<Run> Runs;
};

void printTable(llvm::raw_ostream &OS, const Plan &P,
                llvm::ArrayRef<Contender> All);
void printData(llvm::raw_ostream &OS, const Plan &P,
               llvm::ArrayRef<Contender> All);
void printPage(llvm::raw_ostream &OS, const Plan &P,
               llvm::ArrayRef<Contender> All);

} // namespace stillpoint::driver

#endif
