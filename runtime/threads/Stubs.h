// What the assembly stubs and the C++ behind them know of each other. None of
// these names leaves the runtime.
#ifndef STILLPOINT_RUNTIME_THREADS_STUBS_H
#define STILLPOINT_RUNTIME_THREADS_STUBS_H

#define STILL_TRAMPOLINE_COUNT 1024
#define STILL_TRAMPOLINE_BYTES 16

#ifndef __ASSEMBLER__

#include "walker/Raise.h"

#include <array>
#include <cstdint>

namespace stillpoint {

using SafepointState = walker::CallState<walker::RegisterCount>;

#pragma GCC visibility push(hidden)
extern "C" {

// Called by the stubs, which reload the registers afterwards.
void still_on_refill(uint64_t Bytes, SafepointState *Caller);
void still_on_poll(uint64_t Unused, SafepointState *Caller);
void still_on_log(void *Slot, void *Value);

/// Calls Body(Argument) with \p Top for its stack pointer.
void still_call_on_stack(void *Argument, void (*Body)(void *), uintptr_t Top);

/// The first trampoline's entry. Trampoline I jumps to target I.
void still_trampolines();
extern std::array<uintptr_t, STILL_TRAMPOLINE_COUNT> still_trampoline_targets;
/// A landing pad that calls _Unwind_Resume as if from a given return address.
void still_resume_unwinding();
}
#pragma GCC visibility pop

} // namespace stillpoint

#endif
#endif
