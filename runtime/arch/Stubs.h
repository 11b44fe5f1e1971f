// What the runtime's C++ calls in its assembly. None of these names leaves the
// runtime.
#ifndef STILLPOINT_ARCH_STUBS_H
#define STILLPOINT_ARCH_STUBS_H

#define STILL_TRAMPOLINE_COUNT 1024
#define STILL_TRAMPOLINE_BYTES 16

#ifndef __ASSEMBLER__

#include <array>
#include <cstdint>

#pragma GCC visibility push(hidden)
extern "C" {

/// Calls Body(Argument) with \p Top for its stack pointer.
void still_call_on_stack(void *Argument, void (*Body)(void *), uintptr_t Top);

/// Pushes an arch::SwitchFrame, stores the stack pointer in \p Save, and pops
/// the frame at \p Resume. \p Message is the result on the other side.
void *still_swap_stacks(void **Save, void *Resume, void *Message);
/// Where a new stack "returns" to. Calls SwitchFrame::First with the message.
void still_start_stack();

/// The first trampoline's entry. Trampoline I jumps to target I.
void still_trampolines();
extern std::array<uintptr_t, STILL_TRAMPOLINE_COUNT> still_trampoline_targets;
/// A landing pad that calls _Unwind_Resume as if from a given return address.
void still_resume_unwinding();
}
#pragma GCC visibility pop

#endif

#endif
