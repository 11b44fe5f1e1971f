// Marks that let a minor collection skip the frames that have not changed.
//
// To mark a frame, the return address into it is swapped for a trampoline that
// only jumps there. A walk that meets one knows that the frame has not run
// since, nor any older one. A return, raise, unwind or longjmp past a mark
// erases it with no help, so nothing has to keep count. Each call site gets
// one trampoline, whose unwind table leads C++ and debuggers to the real site.
#ifndef STILLPOINT_RUNTIME_STACKS_WATERMARK_H
#define STILLPOINT_RUNTIME_STACKS_WATERMARK_H

#include "walker/Descriptor.h"

#include <cstdint>

namespace stillpoint::watermark {

/// Marks are this many frames apart at first. Each costs a mispredicted
/// return, so the gap doubles with depth up to the second figure.
inline constexpr unsigned FirstGap = 24;
inline constexpr unsigned WidestGap = 768;

/// Marks the frame that \p Slot returns to. Does nothing when the trampolines
/// have run out, or where unwinders could not follow one.
void mark(uintptr_t *Slot, const walker::Descriptor &Frame);

/// Frees the trampolines of sites that have gone. Under a WorldLock.
void forgetRemovedSites();

} // namespace stillpoint::watermark

#endif
