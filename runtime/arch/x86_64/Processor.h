// x86-64, for the System V and Windows conventions; see arch/Processor.h.
#ifndef STILLPOINT_ARCH_X86_64_PROCESSOR_H
#define STILLPOINT_ARCH_X86_64_PROCESSOR_H

#include "frametable/Frametable.h"

#include <bit>
#include <cstdint>

namespace stillpoint::arch {

inline constexpr auto Registers = frametable::X86Registers;
#ifdef _WIN32
inline constexpr unsigned CalleeSavedCount = 8;
#else
inline constexpr unsigned CalleeSavedCount = 6;
#endif
inline constexpr unsigned InstructionAlignment = 1;
inline constexpr unsigned ThreadVectorWord = 1;

struct SwitchFrame {
#ifdef _WIN32
  uint64_t Vectors[20];
  uintptr_t Reserved, Committed, Base;
#endif
  uintptr_t First;
  uintptr_t Others[CalleeSavedCount - 1];
  void (*ReturnAddress)();
};

inline void relax() { __builtin_ia32_pause(); }

[[gnu::always_inline]] inline uintptr_t stackPointer() {
  uintptr_t Value = 0;
  __asm__ volatile("mov %%rsp, %0" : "=r"(Value));
  return Value;
}

inline uintptr_t jumpBufferStackWord(const void *Buffer) {
  const auto *Words = static_cast<const uintptr_t *>(Buffer);
#if defined(__APPLE__)
  return Words[2];
#elif defined(__GLIBC__)
  return std::rotr(Words[6], 17);
#else
  return Words[6];
#endif
}

} // namespace stillpoint::arch

#endif
