// Follows the addresses of heap objects into integers and raw pointers.
#ifndef STILLPOINT_PASSES_ANALYSIS_ADDRESSFLOW_H
#define STILLPOINT_PASSES_ANALYSIS_ADDRESSFLOW_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

namespace stillpoint {

/// The bits that differ between objects, and so are never a tag's.
inline constexpr uint64_t AddressBits = 0x00007ffffffffff8;

/// A value that would be different had its object moved.
struct Address {
  /// The cast of a reference, or the call or load that may have given one back.
  llvm::Instruction *Origin = nullptr;
  /// How many times the object's address has been added in.
  int Weight = 0;
  /// False for what an unknown function returned when given an address.
  bool IsCertain = true;

  explicit operator bool() const { return Weight != 0; }
  bool operator==(const Address &) const = default;
};

class AddressFlow {
public:
  explicit AddressFlow(llvm::Function &F);

  Address of(const llvm::Value *V) const { return Known.lookup(V); }
  /// Each instruction that has an address, definitions before uses.
  llvm::ArrayRef<llvm::Instruction *> values() const { return Values; }
  /// The variables that an address may be stored in.
  llvm::ArrayRef<llvm::AllocaInst *> holders() const {
    return Holders.getArrayRef();
  }

private:
  Address transfer(llvm::Instruction &I) const;
  Address transferCall(llvm::CallBase &Call) const;
  bool findHolders(llvm::Instruction &I);

  llvm::DenseMap<const llvm::Value *, Address> Known;
  llvm::SmallVector<llvm::Instruction *> Values;
  llvm::SmallSetVector<llvm::AllocaInst *, 4> Holders;
};

struct AddressFlowAnalysis : llvm::AnalysisInfoMixin<AddressFlowAnalysis> {
  using Result = AddressFlow;
  static Result run(llvm::Function &F, llvm::FunctionAnalysisManager &) {
    return AddressFlow(F);
  }
  static inline llvm::AnalysisKey Key;
};

/// True of a cast of a reference that may be into the heap to anything else.
bool exposesAddress(const llvm::Instruction &I);

} // namespace stillpoint

#endif
