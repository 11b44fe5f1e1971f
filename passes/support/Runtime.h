// Emits IR that reaches the runtime: its thread state, stubs and functions.
#ifndef STILLPOINT_PASSES_SUPPORT_RUNTIME_H
#define STILLPOINT_PASSES_SUPPORT_RUNTIME_H

#include "support/RuntimeFunctions.h"
#include "target/TargetInfo.h"

#include "stillpoint/contract.h"

#include "llvm/IR/IRBuilder.h"

#include <cstddef>

namespace stillpoint {

enum class ThreadField : uint8_t {
  Cursor = offsetof(StillThread, cursor),
  Limit = offsetof(StillThread, limit),
  StackLimit = offsetof(StillThread, stack_limit),
  Managed = offsetof(StillThread, managed),
  Transition = offsetof(StillThread, transition),
  Callee = offsetof(StillThread, callee),
  Exception = offsetof(StillThread, exception),
  TailArguments = offsetof(StillThread, tail_arguments),
  ShadowFrames = offsetof(StillThread, shadow_frames)
};

/// Past this many allocations or barriers in one block, each is a call. Such
/// code seldom runs often, and LLVM is slow over a long chain of branches.
inline constexpr size_t MaxInlinedInBlock = 16;

class RuntimeBuilder : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  llvm::Module &module() const { return *GetInsertBlock()->getModule(); }

  const TargetInfo &target() const { return TargetInfo::of(module()); }

  llvm::LoadInst *loadThread(ThreadField Field, llvm::Type *T,
                             const llvm::Twine &Name = "");
  llvm::StoreInst *storeThread(ThreadField Field, llvm::Value *V);
  llvm::Value *stackPointer() {
    return readRegister(*this, target().StackPointer);
  }
  llvm::Value *offset(llvm::Value *Pointer, uint64_t Bytes) {
    return Bytes ? CreatePtrAdd(Pointer, getInt64(Bytes)) : Pointer;
  }

  /// One of the runtime's variables.
  llvm::GlobalVariable *variable(llvm::StringRef Name, llvm::Type *T);
  /// Declares \p Which as its row in the table says.
  llvm::FunctionCallee declare(RuntimeFunction Which);
  /// Calls \p Which as a program would. The result is lowered like any call.
  llvm::CallInst *call(RuntimeFunction Which,
                       llvm::ArrayRef<llvm::Value *> Arguments = {});
  /// Calls a function that the contract is for, and that needs no transition.
  llvm::CallInst *callDirectly(RuntimeFunction Which,
                               llvm::ArrayRef<llvm::Value *> Arguments = {});

  /// Splits the block here and moves into a new one, run if \p Condition holds,
  /// which is rarely. Returns the instruction where the paths meet again.
  llvm::Instruction *beginRarely(llvm::Value *Condition,
                                 const llvm::Twine &Name);
  llvm::Instruction *beginUsually(llvm::Value *Condition,
                                  const llvm::Twine &Name);

  llvm::Instruction *beginMaybe(llvm::Value *Condition,
                                const llvm::Twine &Name) {
    return beginIf(Condition, Name, nullptr);
  }

private:
  llvm::Instruction *beginIf(llvm::Value *Condition, const llvm::Twine &Name,
                             llvm::MDNode *Weights);
  llvm::Value *threadAddress(ThreadField Field);
};

} // namespace stillpoint

#endif
