// One measured run of a command.
#ifndef STILLPOINT_UTILS_STILLC_COMPARE_RUN_H
#define STILLPOINT_UTILS_STILLC_COMPARE_RUN_H

#include "System.h"
#include "Toolchain.h"

namespace stillpoint::driver {

struct Run {
  double Seconds = 0;
  double CPUSeconds = 0;
  double PeakBytes = 0;
  /// From the runtime's statistics.
  double CollectorSeconds = 0;
  double LongestPauseSeconds = 0;
  int Status = 0;
  int Signal = 0;
  std::string Output;
  std::string Errors;

  bool succeeded() const { return Status == 0 && Signal == 0; }
};

llvm::Expected<Run> measure(const Toolchain &Tools, const Command &Words,
                            llvm::StringRef Input = "/dev/null",
                            unsigned TimeoutSeconds = 0);

} // namespace stillpoint::driver

#endif
