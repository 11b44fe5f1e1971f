// Turns a request into a clang command, and runs it.
#ifndef STILLPOINT_UTILS_STILLC_BUILD_H
#define STILLPOINT_UTILS_STILLC_BUILD_H

#include "Options.h"
#include "Toolchain.h"

namespace stillpoint::driver {

llvm::Error build(const Toolchain &Tools, Options Request);

} // namespace stillpoint::driver

#endif
