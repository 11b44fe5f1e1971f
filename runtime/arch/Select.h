// Chooses the folder of the processor, for C++ and assembly alike. Nothing
// outside those folders asks which processor it is on.
#ifndef STILLPOINT_ARCH_SELECT_H
#define STILLPOINT_ARCH_SELECT_H

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#if defined(__x86_64__)
#define STILL_ARCH_FILE(Name) <arch/x86_64/Name>
#elif defined(__aarch64__)
#define STILL_ARCH_FILE(Name) <arch/aarch64/Name>
#else
#error "Stillpoint's runtime has no port to this processor; see runtime/arch"
#endif
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#endif
