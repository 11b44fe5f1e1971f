// AArch64; see arch/Processor.h.
#ifndef STILLPOINT_ARCH_AARCH64_PROCESSOR_H
#define STILLPOINT_ARCH_AARCH64_PROCESSOR_H

#include "frametable/Frametable.h"

#include <cstdint>

namespace stillpoint::arch {

inline constexpr auto Registers = frametable::AArch64Registers;
inline constexpr unsigned CalleeSavedCount = 11;
inline constexpr unsigned InstructionAlignment = 4;
inline constexpr unsigned ThreadVectorWord = 0;

struct SwitchFrame {
  uint64_t Floats[8];
  uintptr_t First;
  uintptr_t Others[CalleeSavedCount - 1];
  void (*ReturnAddress)();
};

inline void relax() { __asm__ volatile("isb"); }

[[gnu::always_inline]] inline uintptr_t stackPointer() {
  uintptr_t Value = 0;
  __asm__ volatile("mov %0, sp" : "=r"(Value));
  return Value;
}

inline uintptr_t jumpBufferStackWord(const void *Buffer) {
  const auto *Words = static_cast<const uintptr_t *>(Buffer);
#ifdef __APPLE__
  return Words[12];
#else
  return Words[13];
#endif
}

} // namespace stillpoint::arch

#endif
