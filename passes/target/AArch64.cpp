// AArch64, on ELF systems and on Apple's.

#include "target/TargetInfo.h"

using namespace llvm;

namespace stillpoint {

static Value *aarch64ThreadAddress(IRBuilderBase &B, Value *Offset) {
  return B.CreateIntToPtr(B.CreateAdd(readRegister(B, "tpidr_el0"), Offset),
                          B.getPtrTy());
}

static constexpr std::pair<StringRef, StringRef> AArch64Aliases[] = {
    {"FP", "x29"}, {"LR", "x30"}};

static constexpr CallingConv::ID AArch64Conventions[] = {
    CallingConv::Cold,
    CallingConv::GHC,
    CallingConv::PreserveMost,
    CallingConv::PreserveAll,
    CallingConv::PreserveNone,
    CallingConv::Swift,
    CallingConv::Win64,
    CallingConv::AArch64_VectorCall,
    CallingConv::AArch64_SVE_VectorCall};

static constexpr StringRef AArch64KeptVectors[] = {"d8",  "d9",  "d10", "d11",
                                                   "d12", "d13", "d14", "d15"};

/// SME's streaming mode, and its ZA and ZT0 storage.
static constexpr StringRef AArch64MatrixState[] = {
    "aarch64_pstate_sm_enabled",
    "aarch64_pstate_sm_compatible",
    "aarch64_pstate_sm_body",
    "aarch64_za_state_agnostic",
    "aarch64_new_za",
    "aarch64_in_za",
    "aarch64_out_za",
    "aarch64_inout_za",
    "aarch64_preserves_za",
    "aarch64_new_zt0",
    "aarch64_in_zt0",
    "aarch64_out_zt0",
    "aarch64_inout_zt0",
    "aarch64_preserves_zt0"};

static constexpr TargetInfo AArch64ELF = {
    .Registers = &frametable::AArch64Registers,
    .RegisterAliases = AArch64Aliases,
    .StackPointer = "sp",
    .LinkRegister = "x30",
    .FixedFrameSwitches = {},
    .Conventions = AArch64Conventions,
    .Arguments = {.Integers = 8, .Floats = 8},
    .SharedArguments = 0,
    .Results = {.Integers = 8, .Floats = 8},
    .FirstCoercedArgument = 0,
    .KeptVectorRegisters = AArch64KeptVectors,
    .ColdConventionLosesResults = false,
    .PreserveAllWidens = false,
    .UnsupportedFeatures = {},
    .UnsupportedAttributes = AArch64MatrixState,
    .UnsupportedFlags = {},
    // bti c; b .+12
    .JumpOverMarker = {0x5f, 0x24, 0x03, 0xd5, 0x03, 0x00, 0x00, 0x14},
    .StoresAreOrdered = false,
    .FindsThreadAtEachAccess = false,
    .HasStaticThreadOffsets = true,
    .ThreadAddress = aarch64ThreadAddress,
    .HasOCamlFormat = false};

/// Apple's thread-locals are each found by a call.
static constexpr TargetInfo AArch64Darwin = [] {
  TargetInfo Info = AArch64ELF;
  Info.FindsThreadAtEachAccess = true;
  return Info;
}();

const TargetInfo *findAArch64Target(const Triple &Target) {
  if (Target.getArch() != Triple::aarch64 || Target.isOSWindows() ||
      Target.isArm64e() || Target.getEnvironment() == Triple::GNUILP32)
    return nullptr;
  return Target.isOSDarwin() ? &AArch64Darwin : &AArch64ELF;
}

} // namespace stillpoint
