// Where clang, the plugin, the headers and each target's libraries are.
#ifndef STILLPOINT_UTILS_STILLC_TOOLCHAIN_H
#define STILLPOINT_UTILS_STILLC_TOOLCHAIN_H

#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <string>

namespace stillpoint::driver {

class Toolchain {
public:
  /// Looks beside the running executable, so that a copy can be moved.
  static llvm::Expected<Toolchain> find(const char *Argv0);

  const std::string &clang() const { return Clang; }
  std::string stillc() const { return Prefix + "/bin/stillc"; }
  std::string measurer() const { return Prefix + "/libexec/still-measure"; }
  std::string plugin() const { return Prefix + "/lib/Stillpoint.so"; }
  std::string includeDirectory() const { return Prefix + "/include"; }
  std::string libraryDirectory(const llvm::Triple &Target) const;

  /// The path of one of our libraries, or an error if it was not built.
  llvm::Expected<std::string> library(const llvm::Triple &Target,
                                      llvm::StringRef Name) const;

private:
  std::string Prefix;
  std::string Clang;
};

bool isHost(const llvm::Triple &Target);

} // namespace stillpoint::driver

#endif
