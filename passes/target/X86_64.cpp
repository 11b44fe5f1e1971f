// x86-64, with the System V convention or with Windows'.

#include "target/TargetInfo.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stillpoint {

static Value *x86SystemVThreadAddress(IRBuilderBase &B, Value *Offset) {
  constexpr unsigned FsAddressSpace = 257;
  return B.CreateIntToPtr(Offset, B.getPtrTy(FsAddressSpace));
}

/// The thread's environment block lists the thread-locals of each image.
static Value *x86WindowsThreadAddress(IRBuilderBase &B, Value *Offset) {
  constexpr unsigned GsAddressSpace = 256;
  constexpr uint64_t BlocksInEnvironment = 0x58;
  Value *Blocks = B.CreateLoad(B.getPtrTy(),
                               B.CreateIntToPtr(B.getInt64(BlocksInEnvironment),
                                                B.getPtrTy(GsAddressSpace)),
                               /*isVolatile=*/true);
  GlobalVariable *Image = B.GetInsertBlock()->getModule()->getOrInsertGlobal(
      "_tls_index", B.getInt32Ty());
  Image->setDSOLocal(true);
  Value *Block =
      B.CreateGEP(B.getPtrTy(), Blocks, B.CreateLoad(B.getInt32Ty(), Image));
  return B.CreatePtrAdd(B.CreateLoad(B.getPtrTy(), Block), Offset);
}

static constexpr CallingConv::ID X86Conventions[] = {
    CallingConv::Cold,           CallingConv::GHC,
    CallingConv::HiPE,           CallingConv::PreserveMost,
    CallingConv::PreserveAll,    CallingConv::PreserveNone,
    CallingConv::Swift,          CallingConv::X86_64_SysV,
    CallingConv::Win64,          CallingConv::X86_StdCall,
    CallingConv::X86_FastCall,   CallingConv::X86_ThisCall,
    CallingConv::X86_VectorCall, CallingConv::X86_RegCall,
    CallingConv::Intel_OCL_BI};

static constexpr StringRef X86IndirectThunks[] = {"retpoline-indirect-calls",
                                                  "lvi-cfi"};

static constexpr StringRef X86RegisterRules[] = {"no_callee_saved_registers",
                                                 "speculative_load_hardening"};

static constexpr StringRef X86NoPushes[] = {"no-x86-call-frame-opt"};

static constexpr TargetInfo X86SystemV = {
    .Registers = &frametable::X86Registers,
    .RegisterAliases = {},
    .StackPointer = "rsp",
    .LinkRegister = "",
    .FixedFrameSwitches = X86NoPushes,
    .Conventions = X86Conventions,
    .Arguments = {.Integers = 6, .Floats = 8},
    .SharedArguments = 0,
    .Results = {.Integers = 3, .Floats = 2},
    .FirstCoercedArgument = 6,
    .KeptVectorRegisters = {},
    .ColdConventionLosesResults = true,
    .PreserveAllWidens = true,
    .UnsupportedFeatures = X86IndirectThunks,
    .UnsupportedAttributes = X86RegisterRules,
    .UnsupportedFlags = {},
    // endbr64; jmp .+12; int3; int3
    .JumpOverMarker = {0xf3, 0x0f, 0x1e, 0xfa, 0xeb, 0x0a, 0xcc, 0xcc},
    .StoresAreOrdered = true,
    .FindsThreadAtEachAccess = true,
    .HasStaticThreadOffsets = true,
    .ThreadAddress = x86SystemVThreadAddress,
    .HasOCamlFormat = true};

static constexpr StringRef X86WindowsKeptVectors[] = {
    "xmm6",  "xmm7",  "xmm8",  "xmm9",  "xmm10",
    "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"};

static constexpr StringRef X86WindowsGlueFlags[] = {"import-call-optimization",
                                                    "winx64-eh-unwindv2"};

static constexpr TargetInfo X86Windows = [] {
  TargetInfo Info = X86SystemV;
  Info.SharedArguments = 4;
  Info.FirstCoercedArgument = 0;
  Info.KeptVectorRegisters = X86WindowsKeptVectors;
  Info.UnsupportedFlags = X86WindowsGlueFlags;
  Info.HasStaticThreadOffsets = false;
  Info.ThreadAddress = x86WindowsThreadAddress;
  return Info;
}();

const TargetInfo *findX86Target(const Triple &Target) {
  if (Target.getArch() != Triple::x86_64 || Target.isX32())
    return nullptr;
  return Target.isOSWindows() ? &X86Windows : &X86SystemV;
}

} // namespace stillpoint
