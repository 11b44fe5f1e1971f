// Reads what a frametable must say from a finished machine function.
#ifndef STILLPOINT_LIB_EMIT_FRAMEREADER_H
#define STILLPOINT_LIB_EMIT_FRAMEREADER_H

#include "frametable/Frametable.h"
#include "target/TargetInfo.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/CodeGen/MachineFunction.h"

#include <string>

namespace stillpoint {

/// A function's record, with labels where the assembler must find offsets.
struct LabelledFunction {
  frametable::Function Record;
  llvm::MCSymbol *Start = nullptr;
  /// One of each for each site. A handler may be null.
  std::vector<llvm::MCSymbol *> ReturnAddresses;
  std::vector<llvm::MCSymbol *> Handlers;
};

class FrameReader {
public:
  explicit FrameReader(const llvm::MachineFunction &MF);

  /// True of a call whose frame may be walked.
  static bool needsDescriptor(const llvm::MachineInstr &Call);

  /// True of a load or store of a slot that some site keeps a root in.
  bool touchesRootSlot(const llvm::MachineInstr &MI);

  frametable::Site site(const llvm::MachineInstr &Call);
  /// Fills in all of \p Record but its sites.
  void describeFrame(frametable::Function &Record, bool PrefersStackPointer);

  /// Why the table would be wrong, or empty.
  const std::string &fault() const { return Fault; }

private:
  bool pushesReturnAddress() const { return Target.LinkRegister.empty(); }
  void fail(const llvm::Twine &Why);
  std::optional<unsigned> numberOf(llvm::Register R) const;
  frametable::Location memory(llvm::Register Base, int64_t Offset);
  frametable::Location frameObject(int Index);
  std::optional<frametable::Location> operand(const llvm::MachineInstr &Call,
                                              unsigned Index);
  void readSavedRegisters(frametable::Function &Record);
  uint64_t framePointerBelowCFA(const frametable::Function &Record);
  void checkHandlers();
  void readObjects(frametable::Function &Record);

  const llvm::MachineFunction &MF;
  const llvm::MachineFrameInfo &Frame;
  const llvm::TargetRegisterInfo &Registers;
  const TargetInfo &Target;
  bool HasFramePointer;
  const frametable::RegisterFile &File;
  std::optional<llvm::DenseSet<int>> RootSlots;
  std::string Fault;
};

} // namespace stillpoint

#endif
