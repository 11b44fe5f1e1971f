// What a `stillc compare` command line asks for.
#ifndef STILLPOINT_UTILS_STILLC_COMPARE_PLAN_H
#define STILLPOINT_UTILS_STILLC_COMPARE_PLAN_H

#include "System.h"

namespace stillpoint::driver {

struct Plan {
  std::vector<std::string> Files;
  Command CompilerOptions;
  Command ProgramArguments;
  std::vector<std::string> Modes;
  unsigned Runs = 5;
  unsigned TimeoutSeconds = 0;
  /// Each run's standard input.
  std::string Input = "/dev/null";
  /// Paths, "-" for standard output, or empty if not wanted.
  std::string JSON;
  std::string HTML;
  bool ChecksOutput = true;
  bool WantsHelp = false;
};

llvm::Expected<Plan> parsePlan(llvm::ArrayRef<llvm::StringRef> Words);
llvm::StringRef compareUsage();

} // namespace stillpoint::driver

#endif
