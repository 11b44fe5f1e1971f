// Everything that the runtime asks of the operating system, but for futexes.
#ifndef STILLPOINT_RUNTIME_BASE_OS_SYSTEM_H
#define STILLPOINT_RUNTIME_BASE_OS_SYSTEM_H

#include "base/os/Futex.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace stillpoint {

#if defined(__has_feature)
inline constexpr bool UnderThreadSanitizer = __has_feature(thread_sanitizer);
#elif defined(__SANITIZE_THREAD__)
inline constexpr bool UnderThreadSanitizer = true;
#else
inline constexpr bool UnderThreadSanitizer = false;
#endif

/// Prints "stillpoint: " and the message to standard error.
[[gnu::format(printf, 1, 2)]] void report(const char *Format, ...);

/// Reports, flushes the program's output and exits with status 70.
[[noreturn, gnu::format(printf, 1, 2)]] void fatal(const char *Format, ...);

/// The second half of fatal, for reports of several parts.
[[noreturn]] void exitAfterReport();

namespace os {

/// Restores errno, and Windows' last error, when it goes out of scope: the
/// program may be about to read them when a safepoint intervenes.
class ErrorGuard {
public:
  ErrorGuard();
  ~ErrorGuard();
  ErrorGuard(const ErrorGuard &) = delete;
  ErrorGuard &operator=(const ErrorGuard &) = delete;

private:
  int Errno;
  [[maybe_unused]] uint32_t LastError = 0;
};

size_t pageSize();

/// Takes address space that may not be touched yet. Null on failure.
void *reserve(size_t Bytes, size_t Alignment = 1);
/// Makes reserved pages usable. They are zero, and cost nothing until touched.
[[nodiscard]] bool commit(void *Address, size_t Bytes);
/// Makes any use of committed pages a fault, until they are committed again.
void forbid(void *Address, size_t Bytes);
/// Reserves and commits. Null on failure.
void *map(size_t Bytes, size_t Alignment = 1);
/// Gives committed pages back to the system. They stay usable, and are zero.
void discard(void *Address, size_t Bytes);
/// Frees the whole of what reserve or map returned.
void release(void *Address, size_t Bytes);
/// Whether any mapping has \p Address.
bool isMapped(const void *Address);
/// Asks for huge pages, or for none, where the system has them.
void adviseHugePages(void *Address, size_t Bytes, bool Wanted = true);

/// The least of physical memory and the control group's limit.
uint64_t usableMemory();
/// The least of the affinity mask's size and the control group's quota.
unsigned usableCores();
/// Whether that is the quota, which busy waits use up even on idle cores.
bool hasCoreQuota();

/// From a monotonic clock.
uint64_t nanoseconds();
inline bool isBefore(uint64_t Deadline) {
  return Deadline == Forever || nanoseconds() < Deadline;
}

/// What the calling thread's copies of the runtime's thread-locals are a fixed
/// distance from.
intptr_t threadPointer();

/// The number that debuggers show for the calling thread.
uint64_t threadId();
/// How often the calling thread has had to wait in the system, or zero where
/// that is not counted.
uint64_t waitsOfThread();
/// Empty if the thread has none.
std::string threadName(uint64_t Id);

struct StackBounds {
  uintptr_t Low = 0;
  uintptr_t High = 0;
};
StackBounds threadStack();
/// Tells a system that checks unwinding against the thread's stack that it is
/// about to run on \p Next. Returns what to tell it afterwards.
StackBounds declareStack(StackBounds Next);

/// Starts a detached thread. False on failure.
[[nodiscard]] bool startThread(std::function<void()> Run, bool TakesSignals);
[[nodiscard]] inline bool startThread(void (*Run)(void *), void *Argument) {
  return startThread([=] { Run(Argument); }, false);
}

/// Calls \p Run when the calling thread exits, after its C++ thread-local
/// destructors. Every call must name the same function.
void atThreadExit(void (*Run)(void *), void *Argument);

/// The three run as pthread_atfork's do, where there is a fork.
void atFork(void (*Prepare)(), void (*Parent)(), void (*Child)());

/// Whether fenceAllThreads works here. Call it once, early.
bool enableFenceAllThreads();
/// Has the effect of a full fence, at some point during the call, in every
/// thread of the process.
void fenceAllThreads();

/// Calls \p Handler, on a spare stack, with the address of each memory fault.
/// If it returns the fault takes its usual course. Does nothing when the
/// program handles faults itself.
void watchFaults(void (*Handler)(uintptr_t Address));

struct Fault {
  uintptr_t Address;
  /// The processor has not told the address, though a register may have it.
  bool HidesAddress;
  uintptr_t Instruction;
  std::span<const uintptr_t> Registers;
};
/// Calls \p Explain after that handler, on the same terms.
void explainFaults(void (*Explain)(const Fault &));

/// Gives the calling thread that spare stack, unless it has one.
void *addFaultStack();
void removeFaultStack(void *Memory);

/// The stack pointer that longjmp will restore from \p JumpBuffer.
uintptr_t jumpTarget(const void *JumpBuffer);

/// Lives in a frame. Where the C library can, it calls \p Skipped, and ends the
/// watch, before a longjmp or pthread_exit leaves that frame. Watches nest.
struct JumpWatch {
  void *Private[4];
};
void beginJumpWatch(JumpWatch &Watch, void (*Skipped)(void *), void *Argument);
void endJumpWatch(JumpWatch &Watch);
/// Swaps the thread's watches for those of another stack. A new one has null.
void *exchangeJumpWatches(void *Next);

struct CodeOrigin {
  std::string File;
  /// As that file's symbol table counts addresses.
  uintptr_t Address = 0;
};
std::optional<CodeOrigin> codeOrigin(uintptr_t Address);

/// For a destructor of the code or data at \p Address: whether that memory
/// stays mapped afterwards, because the process is exiting and not unloading
/// it.
bool outlivesDestructors(const void *Address);

/// What a program on the search path prints, if it runs and prints anything.
std::optional<std::string> outputOf(const std::vector<std::string> &Command);

} // namespace os
} // namespace stillpoint

#endif
