/* The passes, for front ends that use LLVM's C API or bindings to it. Link or
 * load StillpointPasses. <stillpoint/Compiler.h> describes each function. */
#ifndef STILLPOINT_COMPILER_C_H
#define STILLPOINT_COMPILER_C_H

#include <llvm-c/Error.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

LLVMErrorRef still_prepare_module(LLVMModuleRef module,
                                  LLVMTargetMachineRef machine);

/* `level` is 0 to 3. */
LLVMErrorRef still_compile_module(LLVMModuleRef module,
                                  LLVMTargetMachineRef machine, unsigned level);
LLVMErrorRef still_attach_to_jit(LLVMOrcLLJITRef jit, unsigned level);

void still_keep_roots_in_registers(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
