#ifndef STILLPOINT_RUNTIME_EXCEPTIONS_BACKTRACE_H
#define STILLPOINT_RUNTIME_EXCEPTIONS_BACKTRACE_H

#include <cstdint>
#include <string>

namespace stillpoint {

/// Reports \p Message and the calling thread's managed frames, and exits. The
/// thread is running, outside managed code.
[[noreturn]] void fatalWithBacktrace(const std::string &Message);

/// Prints the calling thread's frames, native ones too, from the one that will
/// go on at \p ReturnAddress. It needs no transition, only unwind tables.
void printNativeBacktrace(uintptr_t ReturnAddress);

} // namespace stillpoint

#endif
