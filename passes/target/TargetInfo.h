// All that the plugin knows of a processor and its calling conventions. A new
// target is one file in this folder, and a line in TargetInfo::find.
#ifndef STILLPOINT_PASSES_TARGET_TARGETINFO_H
#define STILLPOINT_PASSES_TARGET_TARGETINFO_H

#include "frametable/Frametable.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/TargetParser/Triple.h"

namespace stillpoint {

/// How many registers of each kind some values take, or may take.
struct RegisterCount {
  unsigned Integers = 0;
  unsigned Floats = 0;
};

struct TargetInfo {
  // Frames.
  const frametable::RegisterFile *Registers;
  /// LLVM's names for the registers that the frametable calls something else.
  llvm::ArrayRef<std::pair<llvm::StringRef, llvm::StringRef>> RegisterAliases;
  llvm::StringRef StackPointer;
  /// Holds the return address on entry. Empty if the call pushes it, and then
  /// the frame pointer is pushed next, without LLVM listing it as saved.
  llvm::StringRef LinkRegister;

  /// LLVM's options that stop a frame from changing size around a call.
  llvm::ArrayRef<llvm::StringRef> FixedFrameSwitches;

  // Calls.
  /// The conventions whose frames can be walked, besides C's, fastcc and
  /// tailcc.
  llvm::ArrayRef<llvm::CallingConv::ID> Conventions;
  RegisterCount Arguments;
  /// If nonzero, this many arguments go in registers, of both kinds together,
  /// and none of them is a vector.
  unsigned SharedArguments;
  RegisterCount Results;
  /// From this argument on, Clang passes a small struct as integers.
  unsigned FirstCoercedArgument;
  /// The vector registers that C keeps over a call.
  llvm::ArrayRef<llvm::StringRef> KeptVectorRegisters;
  /// Whether coldcc's epilogue overwrites all but the first result register.
  bool ColdConventionLosesResults;
  /// Whether preserve_all promises more than the 128 bits that the stubs keep,
  /// once the processor has wider vectors.
  bool PreserveAllWidens;
  /// The processor features under which LLVM cannot emit a statepoint.
  llvm::ArrayRef<llvm::StringRef> UnsupportedFeatures;
  /// The attributes that give a function rules for its registers which no stub,
  /// transition or switch of stacks follows.
  llvm::ArrayRef<llvm::StringRef> UnsupportedAttributes;
  /// The module flags under which LLVM cannot emit the glue.
  llvm::ArrayRef<llvm::StringRef> UnsupportedFlags;
  /// The start of a function that has its marker inside: a landing pad for
  /// indirect calls, and a jump over the word that follows these bytes.
  std::array<uint8_t, 8> JumpOverMarker;

  // Memory and threads.
  /// Whether other threads see one thread's stores in the order of their
  /// making.
  bool StoresAreOrdered;
  /// Whether each access to an ordinary thread-local finds the thread anew.
  bool FindsThreadAtEachAccess;
  /// Whether the linker can place a thread-local relative to the thread.
  bool HasStaticThreadOffsets;
  /// The address that is \p Offset from the present thread's thread-locals. It
  /// is not kept over a call, after which the frame may be on another thread.
  llvm::Value *(*ThreadAddress)(llvm::IRBuilderBase &B, llvm::Value *Offset);

  bool HasOCamlFormat;

  llvm::StringRef framePointer() const {
    return Registers->Names[Registers->FramePointer];
  }
  /// The frametable's number for the register that LLVM calls \p Name.
  std::optional<unsigned> numberOf(llvm::StringRef Name) const;
  bool supports(llvm::CallingConv::ID Convention) const;
  bool fitsArguments(RegisterCount Used) const;
  bool fitsResults(RegisterCount Used) const;

  /// Null for a target that is not supported.
  static const TargetInfo *find(const llvm::Triple &Target);
  /// For a module that has been accepted.
  static const TargetInfo &of(const llvm::Module &M);
  /// The supported targets, for a message.
  static llvm::StringRef describeAll();
};

/// Reads the register that LLVM's assembler calls \p Name.
llvm::Value *readRegister(llvm::IRBuilderBase &B, llvm::StringRef Name);

/// Each is null unless \p Target is a supported one of that processor.
const TargetInfo *findX86Target(const llvm::Triple &Target);
const TargetInfo *findAArch64Target(const llvm::Triple &Target);

} // namespace stillpoint

#endif
