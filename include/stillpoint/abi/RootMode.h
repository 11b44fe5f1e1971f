// The rows of RootModes.def as values. Code asks a mode for its properties, and
// never compares its number.
#ifndef STILLPOINT_ABI_ROOTMODE_H
#define STILLPOINT_ABI_ROOTMODE_H

#include <stillpoint/contract.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace stillpoint::contract {

enum class RootKeeper : uint8_t { Statepoints, Slots, Nothing };
enum class RootFinder : uint8_t { Frametable, ShadowStack, Boehm };

struct RootMode {
  StillRootMode Number;
  std::string_view Name;
  RootKeeper Keeper;
  bool UsesRegisters;
  RootFinder Finder;
  std::string_view Description;
};

/// The default comes first.
inline constexpr std::array RootModes = {
#define STILL_ROOT_MODE(ID, NUMBER, NAME, KEEPER, REGISTERS, FINDER, TEXT)     \
  RootMode{STILL_ROOTS_##ID,   NAME, RootKeeper::KEEPER, (REGISTERS) != 0,     \
           RootFinder::FINDER, TEXT},
#include <stillpoint/abi/RootModes.def>
};

/// Null if no mode has that number.
constexpr const RootMode *findRootMode(uint64_t Number) {
  for (const RootMode &Mode : RootModes)
    if (Mode.Number == Number)
      return &Mode;
  return nullptr;
}

/// Null if no mode has that name.
constexpr const RootMode *findRootMode(std::string_view Name) {
  for (const RootMode &Mode : RootModes)
    if (Mode.Name == Name)
      return &Mode;
  return nullptr;
}

} // namespace stillpoint::contract

#endif
