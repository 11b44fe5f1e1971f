// The records that divide a stack into managed and native stretches.
//
// Each lives in a frame of that stack and points to the next older one. From
// an Exit, managed frames run up to the one that holds the Entry behind it.
#ifndef STILLPOINT_RUNTIME_STACKS_LINK_H
#define STILLPOINT_RUNTIME_STACKS_LINK_H

#include "base/os/System.h"
#include "walker/Cursor.h"

#include <stillpoint/contract.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace stillpoint {

struct Link {
  enum Kind : uint64_t {
    // Exits, made by a thunk...
    Native = STILL_CALL_NATIVE,
    Cooperative = STILL_CALL_COOPERATIVE,
    Runtime = STILL_CALL_RUNTIME,
    /// ...or by a stub.
    Stub,
    // Entries, by the status that they go back to.
    EntryFromNative,
    EntryFromRunning,
    /// A signal handler's, in a thread that waits for a stop. Never linked.
    EntryFromWait,
    /// Made by native code: the frames below it are cooperative.
    CooperativeScope,
    /// Made by cooperative code: the frames below it leave the heap alone.
    BlockingScope,
    /// Made by native code: a raise stops here.
    Catch,
    KindMask = 15,
    /// KeptEnd is valid.
    HasKept = 16,
    /// An entry's, before and after its first native call: see Jumps.h.
    Unwatched = 32,
    Watched = 64,
    /// A thunk's: LentBegin and LentEnd are valid.
    HasLoan = 128,
  };

  Kind kind() const { return static_cast<Kind>(Bits & KindMask); }
  bool isExit() const { return kind() <= Stub; }
  bool isEntry() const {
    return kind() == EntryFromNative || kind() == EntryFromRunning;
  }
  uintptr_t address() const { return reinterpret_cast<uintptr_t>(this); }

  Link *Previous;
  uint64_t Bits;
  /// How many of Stack::Kept belong to this link or older ones.
  uint64_t KeptEnd;
};

/// A StillTransition.
struct ThunkExit : Link {
  std::span<const uintptr_t> pins() const {
    return {reinterpret_cast<const uintptr_t *>(this + 1), PinCount};
  }

  bool isKept(size_t Pin) const { return hasBit(KeptMask, Pin); }
  bool isWritten(size_t Pin) const { return hasBit(WrittenMask, Pin); }
  static bool hasBit(uint32_t Mask, size_t Pin) {
    return (Mask >> std::min<size_t>(Pin, 31) & 1) != 0;
  }

  uintptr_t ReturnAddress;
  uintptr_t FramePointer;
  /// The part of Stack::Lent that belongs to this call.
  size_t LentBegin;
  size_t LentEnd;
  uint32_t KeptMask;
  uint32_t WrittenMask;
  uint64_t PinCount;
};
static_assert(sizeof(ThunkExit) == sizeof(StillTransition));

/// What a safepoint's stub has saved, and reloads afterwards.
using SafepointState = walker::CallState<walker::RegisterCount>;

struct StubExit : Link {
  SafepointState *Caller;
};

/// A StillEntry.
struct EntryLink : Link {
  os::JumpWatch Watch;
};
static_assert(sizeof(EntryLink) <= sizeof(StillEntry));

} // namespace stillpoint

#endif
