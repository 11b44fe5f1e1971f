// The switches of LLVM's code generator that keep roots in registers. They are
// process-wide, so who may set them depends on who owns the process.
#ifndef STILLPOINT_LIB_EMIT_SWITCHES_H
#define STILLPOINT_LIB_EMIT_SWITCHES_H

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace stillpoint {

/// Says that the process is a tool such as llc, which compiles all its modules
/// in one way. The switches then follow each module. Called as the plugin
/// loads.
void claimSwitches();

/// Turns the switches on for good, at a host's request.
void enableRegisterSwitches();

/// Notes in \p M whether \p Machine could cope with roots in registers.
void recordCodeGenerationLevel(llvm::Module &M,
                               const llvm::TargetMachine &Machine);

/// True if the switches will stay on though \p M cannot have roots in
/// registers. Its statepoints must then list slots alone.
bool mustAvoidRegisters(const llvm::Module &M);

/// Lets \p Machine hand to SelectionDAG the functions that GlobalISel cannot
/// select, such as those with a statepoint. Precedes the setting up of its
/// passes.
void allowSelectionFallback(llvm::TargetMachine &Machine);

/// Sets whatever may be set, just before \p Machine generates the code of \p M.
void prepareSwitches(const llvm::Module &M, const llvm::TargetMachine &Machine);

} // namespace stillpoint

#endif
