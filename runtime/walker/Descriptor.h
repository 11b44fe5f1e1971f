// A call site's descriptor, decoded into the form that is quickest to walk.
#ifndef STILLPOINT_RUNTIME_WALKER_DESCRIPTOR_H
#define STILLPOINT_RUNTIME_WALKER_DESCRIPTOR_H

#include "arch/Processor.h"
#include "frametable/Frametable.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace stillpoint::walker {

using arch::CalleeSavedCount;
inline constexpr unsigned RegisterCount = arch::Registers.Names.size();

/// What few frames need.
struct Details {
  const frametable::Function *Function;
  /// Those that the descriptor's masks leave out.
  std::vector<frametable::Location> OtherRoots;
  std::vector<frametable::DerivedPointer> Derived;
  /// The call site's own, also in the descriptor of an alias.
  uintptr_t ReturnAddress;
};

struct FrameShape {
  enum Flag : uint8_t {
    UsesFramePointer = 1,
    /// The roots need Details.
    HasRareRoots = 2,
    HasObjects = 4,
    /// The saved registers need Details.
    HasRareSaves = 8,
    /// The key is not the call site but stands for it; see CodeMap::addAlias.
    IsAlias = 16,
  };

  uint64_t FrameBytes;
  /// Bit I: word I above the stack pointer is a root.
  uint64_t SlotRoots;
  uint32_t RegisterRoots;
  /// None if it has rare saves.
  uint16_t SavedRegisters;
  uint8_t Flags;
  /// In words below the CFA, like each of Saves.
  uint8_t ReturnAddressSlot;
  /// Zero if the site has none.
  uintptr_t Handler;
  const Details *Rest;
  std::array<uint8_t, CalleeSavedCount> Saves;
};

/// One cache line. The shape is written before Key is, and never again.
struct alignas(64) Descriptor : FrameShape {
  /// The return address. Zero in a free entry.
  std::atomic<uintptr_t> Key;
};
static_assert(sizeof(Descriptor) == 64);

} // namespace stillpoint::walker

#endif
