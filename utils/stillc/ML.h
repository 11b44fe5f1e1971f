// The driver's use of the ML front end.
#ifndef STILLPOINT_UTILS_STILLC_ML_H
#define STILLPOINT_UTILS_STILLC_ML_H

#include "Options.h"

namespace stillpoint::driver {

/// Writes the front end's IR, neither optimised nor lowered, to \p Output:
/// as text or as bitcode.
llvm::Error translateML(llvm::StringRef Source, llvm::StringRef Output,
                        bool AsText, const Options &Request);

} // namespace stillpoint::driver

#endif
