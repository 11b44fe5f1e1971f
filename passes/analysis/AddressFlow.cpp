#include "analysis/AddressFlow.h"
#include "support/Calls.h"
#include "support/Marks.h"
#include "support/References.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stillpoint {

bool exposesAddress(const Instruction &I) {
  if (!isa<PtrToIntInst, PtrToAddrInst, AddrSpaceCastInst>(I) ||
      I.hasMetadata(metadata::Exposed))
    return false;
  Value *From = I.getOperand(0);
  return isReference(From->getType()->getScalarType()) &&
         !isa<Constant>(From) &&
         !(isReference(From) &&
           (isOutsideHeap(From) || isa<ConstantPointerNull>(objectOf(From))));
}

AddressFlow::AddressFlow(Function &F) {
  if (none_of(instructions(F), exposesAddress))
    return;
  ReversePostOrderTraversal<Function *> Order(&F);
  // A merge keeps the first address that reaches it, so this ends.
  for (bool Changed = true; Changed;) {
    Changed = false;
    Values.clear();
    for (BasicBlock *Block : Order)
      for (Instruction &I : *Block) {
        Address Before = of(&I);
        Address After = isa<PHINode>(I) && Before ? Before : transfer(I);
        if (After != Before) {
          Known[&I] = After;
          Changed = true;
        }
        if (After)
          Values.push_back(&I);
        Changed |= findHolders(I);
      }
  }
}

Address AddressFlow::transfer(Instruction &I) const {
  if (exposesAddress(I))
    return {&I, 1};
  Type *Result = I.getType()->getScalarType();
  if (isReference(Result) ||
      !(Result->isPointerTy() || Result->isIntegerTy(64)))
    return {};
  auto Operand = [&](unsigned Index) { return of(I.getOperand(Index)); };
  auto Sum = [&](int Sign) {
    Address Either = Operand(0) ? Operand(0) : Operand(1);
    Either.Weight = Operand(0).Weight + (Sign * Operand(1).Weight);
    return Either ? Either : Address();
  };
  const APInt *Mask = nullptr;
  bool HasMask = match(&I, m_c_BinOp(m_Value(), m_APInt(Mask)));
  uint64_t Bits = HasMask ? Mask->getZExtValue() & AddressBits : 0;

  switch (I.getOpcode()) {
  case Instruction::Add:
    return Sum(1);
  case Instruction::Sub:
    return Sum(-1);
  case Instruction::And:
    return Bits == AddressBits ? Sum(1) : Address();
  case Instruction::Or:
  case Instruction::Xor:
    if (match(&I, m_Not(m_Value())))
      return {Operand(0).Origin, -Operand(0).Weight, Operand(0).IsCertain};
    return Bits == 0 && !(Operand(0) && Operand(1)) ? Sum(1) : Address();
  case Instruction::GetElementPtr:
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
  case Instruction::IntToPtr:
  case Instruction::Freeze:
  case Instruction::ExtractElement:
    return Operand(0);
  case Instruction::PHI:
  case Instruction::Select:
  case Instruction::InsertElement:
  case Instruction::ShuffleVector:
    for (Value *Choice : I.operand_values())
      if (of(Choice))
        return of(Choice);
    return {};
  case Instruction::Load:
    if (Result->isPointerTy() &&
        Holders.contains(dyn_cast<AllocaInst>(objectOf(I.getOperand(0)))))
      return {&I, 1, false};
    return {};
  case Instruction::Call:
  case Instruction::Invoke:
    return transferCall(cast<CallBase>(I));
  default:
    return {};
  }
}

Address AddressFlow::transferCall(CallBase &Call) const {
  if (!isRawPointer(&Call) || Call.returnDoesNotAlias())
    return {};
  const auto *Given = find_if(Call.args(), [&](const Use &Argument) {
    return isRawPointer(Argument) && of(Argument);
  });
  if (Given == Call.arg_end())
    return {};
  if (Call.getIntrinsicID() == Intrinsic::ptrmask)
    return of(*Given);
  // Such as strchr, which returns a pointer into its first argument.
  const Function *Callee = Call.getCalledFunction();
  return {&Call, 1,
          Callee && isLeafDeclaration(*Callee) && of(*Given).IsCertain &&
              Given == Call.arg_begin()};
}

bool AddressFlow::findHolders(Instruction &I) {
  auto IsAddress = [&](Value *V) { return isRawPointer(V) && of(V); };
  auto Hold = [&](Value *Pointer) {
    auto *Variable = dyn_cast<AllocaInst>(objectOf(Pointer));
    return Variable && Holders.insert(Variable);
  };
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return Store->getValueOperand()->getType()->isPtrOrPtrVectorTy() &&
           of(Store->getValueOperand()) && Hold(Store->getPointerOperand());
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  if (isa<MemTransferInst>(I))
    return Holders.contains(dyn_cast<AllocaInst>(objectOf(I.getOperand(1)))) &&
           Hold(I.getOperand(0));
  // Such as strtol, which reports where it stopped, or what sets up a cursor.
  bool Found = false;
  if (any_of(Call->args(), IsAddress))
    for (Value *Argument : Call->args())
      if (auto *Variable = isRawPointer(Argument)
                               ? dyn_cast<AllocaInst>(objectOf(Argument))
                               : nullptr)
        if (holdsRawPointers(Variable->getAllocatedType()))
          Found |= Hold(Variable);
  return Found;
}

} // namespace stillpoint
