// What the compiler made of a program in one mode.
#ifndef STILLPOINT_UTILS_STILLC_COMPARE_CODE_H
#define STILLPOINT_UTILS_STILLC_COMPARE_CODE_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace stillpoint::driver {

struct AssemblyLine {
  std::string Text;
  bool StoresRoot = false;
  bool LoadsRoot = false;
};

struct AssemblyFunction {
  std::string Name;
  std::vector<AssemblyLine> Lines;
};

struct Code {
  uint64_t CodeBytes = 0;
  uint64_t TableBytes = 0;
  /// Instructions, however often each of them runs.
  uint64_t RootStores = 0;
  uint64_t RootLoads = 0;
  std::vector<AssemblyFunction> Functions;

  llvm::Error addObject(llvm::StringRef Path);
  /// \p Text is as compiled with -stillpoint-annotate-roots.
  void addAssembly(llvm::StringRef Text);
};

} // namespace stillpoint::driver

#endif
