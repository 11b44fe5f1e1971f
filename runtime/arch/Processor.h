// What the runtime's C++ knows of the processor. Each folder defines, in
// stillpoint::arch:
//
//   Registers             The frametable's numbering of general registers.
//   CalleeSavedCount      How many of those, from the first, C keeps.
//   InstructionAlignment  What every return address is a multiple of.
//   SwitchFrame           What still_swap_stacks leaves on a stack, lowest
//                         address first, with members First and ReturnAddress.
//   relax()               One step of a spin loop.
//   stackPointer()        The caller's.
//   jumpBufferStackWord() The word of a POSIX jmp_buf that holds the stack
//                         pointer, still XORed with the C library's secret.
#ifndef STILLPOINT_ARCH_PROCESSOR_H
#define STILLPOINT_ARCH_PROCESSOR_H

#include "arch/Select.h"

#include STILL_ARCH_FILE(Processor.h)

#endif
