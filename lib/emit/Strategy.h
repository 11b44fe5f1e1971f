#ifndef STILLPOINT_LIB_EMIT_STRATEGY_H
#define STILLPOINT_LIB_EMIT_STRATEGY_H

namespace stillpoint {

/// Makes gc "stillpoint" and its table known to LLVM. May be called again.
void registerStrategy();

/// True if a test has asked for tables with no roots.
bool dropsRoots();

} // namespace stillpoint

#endif
