#include "emit/FrameReader.h"
#include "emit/Handoff.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/StackMaps.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace stillpoint {

using frametable::Location;

static constexpr int64_t SlotBytes = 8;

FrameReader::FrameReader(const MachineFunction &MF)
    : MF(MF), Frame(MF.getFrameInfo()),
      Registers(*MF.getSubtarget().getRegisterInfo()),
      Target(TargetInfo::of(*MF.getFunction().getParent())),
      HasFramePointer(MF.getSubtarget().getFrameLowering()->hasFP(MF)),
      File(*Target.Registers) {}

void FrameReader::fail(const Twine &Why) {
  if (Fault.empty())
    Fault = Why.str();
}

bool FrameReader::needsDescriptor(const MachineInstr &Call) {
  if (!Call.isCall() || Call.isReturn() || Call.isInlineAsm())
    return false;
  if (Call.getOpcode() == TargetOpcode::STATEPOINT)
    return true;
  // A symbol is code generation's own library call, and a variable is a TLS
  // one.
  return none_of(Call.explicit_operands(), [](const MachineOperand &Target) {
    const auto *Callee =
        Target.isGlobal() ? dyn_cast<Function>(Target.getGlobal()) : nullptr;
    return Target.isSymbol() ||
           (Target.isGlobal() && Target.getGlobal()->isThreadLocal()) ||
           (Callee && Callee->isDeclaration() &&
            Callee->hasFnAttribute(attribute::Leaf));
  });
}

static std::optional<int> slotOf(const MachineMemOperand &Access,
                                 const MachineFrameInfo &Frame) {
  if (const auto *Slot = dyn_cast_or_null<FixedStackPseudoSourceValue>(
          Access.getPseudoValue()))
    return Slot->getFrameIndex();
  if (Access.getValue())
    if (const auto *Variable =
            dyn_cast<AllocaInst>(getUnderlyingObject(Access.getValue())))
      for (int Index = 0; Index < Frame.getObjectIndexEnd(); ++Index)
        if (Frame.getObjectAllocation(Index) == Variable)
          return Index;
  return std::nullopt;
}

bool FrameReader::touchesRootSlot(const MachineInstr &MI) {
  if (!RootSlots) {
    RootSlots.emplace();
    for (const MachineBasicBlock &Block : MF)
      for (const MachineInstr &Call : Block)
        if (Call.getOpcode() == TargetOpcode::STATEPOINT)
          for (const MachineMemOperand *Access : Call.memoperands())
            if (std::optional<int> Slot = slotOf(*Access, Frame))
              RootSlots->insert(*Slot);
    for (int Index = 0; Index < Frame.getObjectIndexEnd(); ++Index)
      if (const AllocaInst *Variable = Frame.getObjectAllocation(Index);
          Variable && Variable->hasMetadata(RootSlotsMark))
        RootSlots->insert(Index);
  }
  return !MI.isCall() &&
         any_of(MI.memoperands(), [&](const MachineMemOperand *Access) {
           std::optional<int> Slot = slotOf(*Access, Frame);
           return Slot && RootSlots->contains(*Slot);
         });
}

std::optional<unsigned> FrameReader::numberOf(Register R) const {
  return Target.numberOf(Registers.getName(R));
}

Location FrameReader::memory(Register Base, int64_t Offset) {
  std::optional<unsigned> Number = numberOf(Base);
  if (Number == File.FramePointer)
    return {Location::FramePointer, Offset};
  if (Number == File.BasePointer)
    return {Location::BasePointer, Offset};
  if (Base != MF.getSubtarget()
                  .getTargetLowering()
                  ->getStackPointerRegisterToSaveRestore())
    fail(Twine("a root is addressed from ") + Registers.getName(Base));
  return {Location::StackPointer, Offset};
}

Location FrameReader::frameObject(int Index) {
  Register Base;
  StackOffset Offset =
      MF.getSubtarget().getFrameLowering()->getFrameIndexReference(MF, Index,
                                                                   Base);
  if (Offset.getScalable() != 0)
    fail("scalable vectors on the stack leave a root with no fixed offset");
  return memory(Base, Offset.getFixed());
}

/// Empty for a constant, or for the address of a variable.
std::optional<Location> FrameReader::operand(const MachineInstr &Call,
                                             unsigned Index) {
  const MachineOperand &First = Call.getOperand(Index);
  if (First.isReg()) {
    std::optional<unsigned> Number = numberOf(First.getReg());
    if (First.isUndef())
      return std::nullopt;
    if (!Number)
      fail(Twine("a root is in ") + Registers.getName(First.getReg()));
    return Location{Location::Register, Number.value_or(0)};
  }
  if (First.getImm() != StackMaps::IndirectMemRefOp)
    return std::nullopt;
  if (Call.getOperand(Index + 1).getImm() != SlotBytes)
    fail("a root is wider than a word");
  return memory(Call.getOperand(Index + 2).getReg(),
                Call.getOperand(Index + 3).getImm());
}

static SmallVector<unsigned> listAt(const MachineInstr &Call, unsigned Index) {
  SmallVector<unsigned> Starts;
  for (int64_t Left = Call.getOperand(Index++).getImm(); Left > 0; --Left) {
    Starts.push_back(Index);
    Index = StackMaps::getNextMetaArgIdx(&Call, Index);
  }
  return Starts;
}

frametable::Site FrameReader::site(const MachineInstr &Call) {
  for (const MachineOperand &Mask : Call.operands())
    if (Mask.isRegMask() && HasFramePointer &&
        Mask.clobbersPhysReg(Registers.getFrameRegister(MF)))
      fail("it needs a frame pointer, which a callee's convention does not "
           "keep; use ccc, fastcc or tailcc");
  frametable::Site Site;
  if (Call.getOpcode() != TargetOpcode::STATEPOINT)
    return Site;

  StatepointOpers Operands(&Call);
  SmallVector<unsigned> Pointers = listAt(Call, Operands.getNumGCPtrIdx());
  SmallVector<std::pair<unsigned, unsigned>> Pairs;
  Operands.getGCPointerMap(Pairs);
  for (auto [BaseIndex, DerivedIndex] : Pairs) {
    std::optional<Location> Base = operand(Call, Pointers[BaseIndex]);
    std::optional<Location> Derived = operand(Call, Pointers[DerivedIndex]);
    if (Base)
      Site.Roots.push_back(*Base);
    if (Base && Derived && Base != Derived)
      Site.Derived.push_back({*Derived, *Base});
  }
  // The rewrite lists the slots of roots last, and gives their number as the
  // ID.
  SmallVector<unsigned> Slots = listAt(Call, Operands.getNumAllocaIdx());
  if (Slots.size() < Operands.getID())
    fail("code generation has dropped the slot of a root");
  for (unsigned Index : ArrayRef(Slots).take_back(Operands.getID()))
    Site.Roots.push_back(memory(Call.getOperand(Index + 1).getReg(),
                                Call.getOperand(Index + 2).getImm()));

  // Values that are found to be equal share a place, which must move only once.
  sort(Site.Roots);
  Site.Roots.erase(unique(Site.Roots), Site.Roots.end());
  sort(Site.Derived);
  Site.Derived.erase(unique(Site.Derived,
                            [](const auto &A, const auto &B) {
                              return A.Derived == B.Derived;
                            }),
                     Site.Derived.end());
  erase_if(Site.Derived, [&](const frametable::DerivedPointer &D) {
    return binary_search(Site.Roots, D.Derived);
  });
  return Site;
}

void FrameReader::readSavedRegisters(frametable::Function &Record) {

  Record.ReturnAddressBelowCFA = pushesReturnAddress() ? SlotBytes : 0;
  if (pushesReturnAddress() && HasFramePointer)
    Record.Saved.push_back({File.FramePointer, 2 * SlotBytes});
  for (const CalleeSavedInfo &Save : Frame.getCalleeSavedInfo()) {
    std::optional<unsigned> Number = numberOf(Save.getReg());
    if (!Number || (pushesReturnAddress() && HasFramePointer &&
                    Number == File.FramePointer))
      continue;
    if (Save.isSpilledToReg()) {
      fail("a register is saved in another register");
      continue;
    }
    uint64_t Below = -Frame.getObjectOffset(Save.getFrameIdx());
    if (Number == Target.numberOf(Target.LinkRegister))
      Record.ReturnAddressBelowCFA = Below;
    else
      Record.Saved.push_back({*Number, Below});
  }
  if (Record.ReturnAddressBelowCFA == 0)
    fail("it makes a call without saving its return address");
  sort(Record.Saved,
       [](const auto &A, const auto &B) { return A.Register < B.Register; });
}

uint64_t FrameReader::framePointerBelowCFA(const frametable::Function &Record) {
  // Windows puts it somewhere in the midst of the frame.
  if (MF.getTarget().getTargetTriple().isOSWindows()) {
    for (int Index = Frame.getObjectIndexBegin(); Index < 0; ++Index)
      if (Location L = frameObject(Index); L.Base == Location::FramePointer)
        return L.Offset - Frame.getObjectOffset(Index);
  } else {
    for (const frametable::SavedRegister &Saved : Record.Saved)
      if (Saved.Register == File.FramePointer)
        return Saved.BytesBelowCFA;
  }
  fail("its frame pointer has no known place");
  return 0;
}

void FrameReader::readObjects(frametable::Function &Record) {
  DenseMap<const AllocaInst *, int> Indices;
  for (int Index = 0; Index < Frame.getObjectIndexEnd(); ++Index)
    if (!Frame.isDeadObjectIndex(Index))
      Indices[Frame.getObjectAllocation(Index)] = Index;
  for (const Instruction &I : MF.getFunction().getEntryBlock())
    if (const auto *Variable = dyn_cast<AllocaInst>(&I))
      for (frametable::StackObject Object : frameObjects(*Variable)) {
        if (!Indices.contains(Variable)) {
          fail("code generation has dropped a variable that holds roots");
          return;
        }
        int64_t Within = Object.Start.Offset;
        Object.Start = frameObject(Indices[Variable]);
        Object.Start.Offset += Within;
        Record.Objects.push_back(Object);
      }
}

/// A raise restores only the general registers.
void FrameReader::checkHandlers() {
  // The list also has the pads of any instruction selection that was given up.
  SmallPtrSet<const MachineBasicBlock *, 8> Labelled;
  for (const LandingPadInfo &Info : MF.getLandingPads())
    if (Info.LandingPadLabel)
      Labelled.insert(Info.LandingPadBlock);
  for (const MachineBasicBlock &Pad :
       make_filter_range(MF, std::mem_fn(&MachineBasicBlock::isEHPad))) {
    if (!Labelled.contains(&Pad))
      fail("code generation has given a landing pad no label");
    for (const auto &Expected : Pad.liveins())
      if (none_of(Registers.superregs_inclusive(Expected.PhysReg),
                  [&](MCPhysReg R) { return numberOf(R).has_value(); }))
        fail("a landing pad expects a vector register that a raise does not "
             "restore; keep floating-point values in memory over the invoke");
  }
}

void FrameReader::describeFrame(frametable::Function &Record,
                                bool PrefersStackPointer) {
  const TargetFrameLowering &Lowering = *MF.getSubtarget().getFrameLowering();
  if (MF.hasBBSections())
    fail("its code is split among sections; turn off function splitting and "
         "basic-block sections");
  bool IsFixed = !Frame.hasVarSizedObjects() &&
                 !Registers.hasStackRealignment(MF) &&
                 Lowering.hasReservedCallFrame(MF);
  for (int Index = 0; Index < Frame.getObjectIndexEnd(); ++Index)
    IsFixed &= Frame.isDeadObjectIndex(Index) ||
               Frame.getStackID(Index) == TargetStackID::Default;
  if (!IsFixed && !HasFramePointer)
    fail("its frame changes size and has no frame pointer; add "
         "\"frame-pointer\"=\"all\"");
  readSavedRegisters(Record);
  if (usesFastExceptions(MF.getFunction()))
    checkHandlers();
  Record.UsesFramePointer =
      HasFramePointer && !(IsFixed && PrefersStackPointer);
  Record.FrameSize =
      Record.UsesFramePointer
          ? framePointerBelowCFA(Record)
          : Frame.getStackSize() + (pushesReturnAddress() ? SlotBytes : 0);
  readObjects(Record);
}

} // namespace stillpoint
