#ifndef STILLPOINT_RUNTIME_EXCEPTIONS_BACKTRACE_H
#define STILLPOINT_RUNTIME_EXCEPTIONS_BACKTRACE_H

#include <string>

namespace stillpoint {

/// Reports \p Message and the calling thread's managed frames, and exits. The
/// thread is running, outside managed code.
[[noreturn]] void fatalWithBacktrace(const std::string &Message);

} // namespace stillpoint

#endif
