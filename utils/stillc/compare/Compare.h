// `stillc compare`: one program, built and run with each way to find roots.
#ifndef STILLPOINT_UTILS_STILLC_COMPARE_COMPARE_H
#define STILLPOINT_UTILS_STILLC_COMPARE_COMPARE_H

#include "Toolchain.h"

namespace stillpoint::driver {

/// \p Words are those after `compare`.
llvm::Error compare(const Toolchain &Tools,
                    llvm::ArrayRef<llvm::StringRef> Words);

} // namespace stillpoint::driver

#endif
