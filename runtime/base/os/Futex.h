// Sleeping on a word. A wait may return for no reason, so callers test again.
#ifndef STILLPOINT_RUNTIME_BASE_OS_FUTEX_H
#define STILLPOINT_RUNTIME_BASE_OS_FUTEX_H

#include <atomic>
#include <cstdint>

namespace stillpoint::os {

using FutexWord = std::atomic<uint32_t>;
inline constexpr uint64_t Forever = UINT64_MAX;

/// Sleeps if \p Word holds \p Expected, atomically with respect to wakes.
/// Orders no other memory.
void futexWait(FutexWord &Word, uint32_t Expected,
               uint64_t Nanoseconds = Forever);
void futexWakeOne(FutexWord &Word);
void futexWakeAll(FutexWord &Word);

/// Forgets the waiters that a fork left behind.
void resetFutexesAfterFork();

} // namespace stillpoint::os

#endif
