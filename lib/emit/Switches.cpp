#include "emit/Switches.h"
#include "emit/Handoff.h"
#include "target/TargetInfo.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace stillpoint {

static constexpr StringLiteral RegisterCountSwitch =
    "max-registers-for-gc-values";
static constexpr StringLiteral UnoptimizedMark =
    "stillpoint.fast-register-allocation";

/// Written once, before any thread compiles.
static bool AreSwitchesClaimed = false;

template <typename T> static cl::opt<T> &switchNamed(StringRef Name) {
  cl::Option *Found = cl::getRegisteredOptions().lookup(Name);
  if (!Found)
    reportFatalUsageError("stillpoint: this LLVM lacks the option -" + Name);
  return *static_cast<cl::opt<T> *>(Found);
}

/// A linker generates code on several threads, which all want the same value.
/// The first writes it, and the lock orders that before the others' reads.
template <typename T> static void setSwitch(StringRef Name, T Value) {
  static std::mutex Lock;
  const std::scoped_lock Hold(Lock);
  if (cl::opt<T> &Switch = switchNamed<T>(Name); Switch != Value)
    Switch = Value;
}

static void setRegisterSwitches(bool AreOn) {
  constexpr unsigned AllRegisters = 32;
  setSwitch(RegisterCountSwitch, AreOn ? AllRegisters : 0);
  setSwitch("fixup-allow-gcptr-in-csr", AreOn);
}

/// The fast register allocator cannot spill a statepoint's operands.
static bool allocatesRegistersWell(const TargetMachine &Machine) {
  return Machine.getOptLevel() != CodeGenOptLevel::None;
}

void claimSwitches() { AreSwitchesClaimed = true; }

void enableRegisterSwitches() { setRegisterSwitches(true); }

void recordCodeGenerationLevel(Module &M, const TargetMachine &Machine) {
  if (!AreSwitchesClaimed && !allocatesRegistersWell(Machine))
    M.getOrInsertNamedMetadata(UnoptimizedMark);
}

bool mustAvoidRegisters(const Module &M) {
  return !AreSwitchesClaimed &&
         switchNamed<unsigned>(RegisterCountSwitch) != 0 &&
         (TableOptions::of(M).SpillsRoots ||
          M.getNamedMetadata(UnoptimizedMark));
}

void allowSelectionFallback(TargetMachine &Machine) {
  constexpr StringLiteral Switch = "global-isel-abort";
  if (Machine.Options.GlobalISelAbort == GlobalISelAbortMode::Enable)
    Machine.setGlobalISelAbort(GlobalISelAbortMode::Disable);
  // If it is on the command line, the switch overrides the machine.
  if (AreSwitchesClaimed &&
      switchNamed<GlobalISelAbortMode>(Switch).getNumOccurrences() != 0)
    setSwitch(Switch, GlobalISelAbortMode::Disable);
}

void prepareSwitches(const Module &M, const TargetMachine &Machine) {
  if (AreSwitchesClaimed)
    setRegisterSwitches(!TableOptions::of(M).SpillsRoots &&
                        allocatesRegistersWell(Machine));
  // Arguments that are pushed would give a frame a size for each call. Every
  // module wants the same of these, and other code only loses a few bytes.
  for (StringRef Name : TargetInfo::of(M).FixedFrameSwitches)
    setSwitch(Name, true);
}

} // namespace stillpoint
