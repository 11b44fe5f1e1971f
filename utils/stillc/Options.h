// What a stillc command line asks for.
#ifndef STILLPOINT_UTILS_STILLC_OPTIONS_H
#define STILLPOINT_UTILS_STILLC_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <array>
#include <string>
#include <vector>

namespace stillpoint::driver {

/// The default comes first.
inline constexpr std::array<llvm::StringLiteral, 5> RootModes = {
    "stackmap", "stackmap-spill", "shadow", "gcroot", "conservative"};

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
  std::string Roots = RootModes.front().str();
  std::string TableFormat;
  /// Replaces the bundled runtime library.
  std::string Runtime;
  llvm::Triple Target;
  bool Links = true;
  bool EmitsText = false;
  bool EmitsLLVM = false;
  bool Debug = false;
  bool LTO = false;
  bool Shared = false;
  bool SharedRuntime = false;
  bool TablesOnly = false;
  bool Verbose = false;

  bool hasInput(llvm::StringRef Extension) const;
};

/// Whether the word after clang's option \p Word is its value.
bool takesValue(llvm::StringRef Word);

llvm::Expected<Options> parseOptions(llvm::ArrayRef<llvm::StringRef> Words);

} // namespace stillpoint::driver

#endif
