// Gives IR text that has no debug information the lines of its own file.
#ifndef STILLPOINT_UTILS_STILLC_LINES_H
#define STILLPOINT_UTILS_STILLC_LINES_H

#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

namespace stillpoint::driver {

/// Writes the result to \p Copy, as bitcode. False if \p Source has debug
/// information already, or is not valid, which is for clang to report.
llvm::Expected<bool> copyWithOwnLines(llvm::StringRef Source,
                                      llvm::StringRef Copy,
                                      const llvm::Triple &Target);

} // namespace stillpoint::driver

#endif
