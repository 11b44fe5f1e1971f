// What a stillc command line asks for.
#ifndef STILLPOINT_UTILS_STILLC_OPTIONS_H
#define STILLPOINT_UTILS_STILLC_OPTIONS_H

#include <stillpoint/abi/RootMode.h>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <string>
#include <vector>

namespace stillpoint::driver {

/// An input file, or a word for clang. Their order matters to the linker.
struct Argument {
  std::string Text;
  bool IsInput = false;

  bool isInput(llvm::StringRef Extension) const {
    return IsInput && llvm::StringRef(Text).ends_with(Extension);
  }
};

struct Options {
  std::vector<Argument> Arguments;
  std::string Output;
  std::string Optimization = "-O2";
  std::string Roots{contract::RootModes.front().Name};
  std::string TableFormat;
  /// Replaces the bundled runtime library.
  std::string Runtime;
  llvm::Triple Target;
  bool Links = true;
  bool EmitsText = false;
  bool EmitsLLVM = false;
  bool Debug = false;
  bool Check = false;
  bool LTO = false;
  bool Shared = false;
  bool SharedRuntime = false;
  bool TablesOnly = false;
  bool Verbose = false;

  /// The row for Roots, which parseOptions has checked.
  const contract::RootMode &rootMode() const {
    return *contract::findRootMode(Roots);
  }
  bool hasInput(llvm::StringRef Extension) const;
};

/// The default comes first.
std::vector<std::string> rootModeNames();

/// Whether the word after clang's option \p Word is its value.
bool takesValue(llvm::StringRef Word);

llvm::Expected<Options> parseOptions(llvm::ArrayRef<llvm::StringRef> Words);

} // namespace stillpoint::driver

#endif
