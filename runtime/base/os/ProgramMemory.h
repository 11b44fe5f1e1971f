// Finds and reads the memory that belongs to the program and its libraries.
#ifndef STILLPOINT_RUNTIME_BASE_OS_PROGRAMMEMORY_H
#define STILLPOINT_RUNTIME_BASE_OS_PROGRAMMEMORY_H

#include "base/sync/FunctionRef.h"

#include <cstddef>
#include <cstdint>
#include <span>

namespace stillpoint::os {

/// Copies \p PieceBytes from each of \p Pieces, in turn, to \p Buffer. No piece
/// may cross a page. One that is not mapped, even if it has only just been
/// unmapped by another thread, reads as zeros.
void readIfMapped(std::span<const uintptr_t> Pieces, size_t PieceBytes,
                  void *Buffer);

using RangeFn = FunctionRef<void(uintptr_t Begin, uintptr_t End)>;

/// Calls \p Visit with the writable data of each loaded executable and library,
/// which stays mapped for that call.
void forEachStaticRange(RangeFn Visit);

/// What the system knows a thread's own storage by.
struct ThreadStorage {
  uintptr_t Descriptor = 0;
  uintptr_t Pointer = 0;
};
ThreadStorage threadStorage();

/// Calls \p Visit with the thread-local variables and thread-specific values of
/// a thread that has not exited. Read them only with readIfMapped.
void forEachThreadRange(ThreadStorage Owner, RangeFn Visit);

/// The usable size of a block from malloc.
size_t mallocSize(void *Block);

} // namespace stillpoint::os

#endif
