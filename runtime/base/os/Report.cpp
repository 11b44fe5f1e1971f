// The parts of the OS layer that the walker needs too.
#include "base/os/System.h"

#include <array>
#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#ifdef _WIN32
#include <windows.h>
#endif

namespace stillpoint {
namespace {

constexpr int FatalStatus = 70;

/// One write, so that the reports of two threads do not mix.
[[gnu::format(printf, 1, 0)]] void printReport(const char *Format,
                                               va_list Arguments) {
  std::array<char, 1024> Message{};
  std::vsnprintf(Message.data(), Message.size(), Format, Arguments);
  std::fputs(("stillpoint: " + std::string(Message.data()) + "\n").c_str(),
             stderr);
}

} // namespace

void report(const char *Format, ...) {
  va_list Arguments;
  va_start(Arguments, Format);
  printReport(Format, Arguments);
  va_end(Arguments);
}

void fatal(const char *Format, ...) {
  std::fflush(stdout);
  va_list Arguments;
  va_start(Arguments, Format);
  printReport(Format, Arguments);
  va_end(Arguments);
  exitAfterReport();
}

void exitAfterReport() {
  // Not every stream: a thread that is blocked in a read holds that one's lock.
  std::fflush(stdout);
  std::fflush(stderr);
#ifdef _WIN32
  // An ordinary exit kills the other threads and then runs each library's
  // clean-up, which may wait for a lock that one of those threads held.
  TerminateProcess(GetCurrentProcess(), FatalStatus);
#endif
  std::_Exit(FatalStatus);
}

uint64_t os::nanoseconds() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

} // namespace stillpoint
