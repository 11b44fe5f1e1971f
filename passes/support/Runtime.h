// Emits IR that reaches the runtime: its thread state, stubs and functions.
#ifndef STILLPOINT_PASSES_SUPPORT_RUNTIME_H
#define STILLPOINT_PASSES_SUPPORT_RUNTIME_H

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

class RuntimeBuilder : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  llvm::Module &module() const { return *GetInsertBlock()->getModule(); }

  llvm::LoadInst *loadThread(ThreadField Field, llvm::Type *T,
                             const llvm::Twine &Name = "");
  llvm::StoreInst *storeThread(ThreadField Field, llvm::Value *V);
  llvm::Value *stackPointer();
  llvm::Value *readRegister(llvm::StringRef Name);
  llvm::Value *offset(llvm::Value *Pointer, uint64_t Bytes) {
    return Bytes ? CreatePtrAdd(Pointer, getInt64(Bytes)) : Pointer;
  }

  /// One of the runtime's variables.
  llvm::GlobalVariable *variable(llvm::StringRef Name, llvm::Type *T);
  /// Calls a function of the runtime, with no transition and no safepoint.
  llvm::CallInst *callLeaf(llvm::StringRef Name,
                           llvm::ArrayRef<llvm::Value *> Arguments);
  /// Calls a function that is given this frame's descriptor.
  llvm::CallInst *callDescribed(llvm::StringRef Name,
                                llvm::ArrayRef<llvm::Value *> Arguments);
  /// A stub keeps nearly every register.
  llvm::Function *declareStub(llvm::StringRef Name, llvm::FunctionType *Type);
  llvm::CallInst *callLeafStub(llvm::StringRef Name,
                               llvm::ArrayRef<llvm::Value *> Arguments);
  llvm::CallInst *callSafepointStub(llvm::StringRef Name,
                                    llvm::ArrayRef<llvm::Value *> Arguments);

  /// Splits the block here and moves into a new one, run if \p Condition holds,
  /// which is rarely. Returns the instruction where the paths meet again.
  llvm::Instruction *beginRarely(llvm::Value *Condition,
                                 const llvm::Twine &Name);
  llvm::Instruction *beginUsually(llvm::Value *Condition,
                                  const llvm::Twine &Name);

private:
  llvm::Instruction *beginIf(llvm::Value *Condition, const llvm::Twine &Name,
                             llvm::MDNode *Weights);
  llvm::Value *threadAddress(ThreadField Field);
  llvm::Function *declare(llvm::StringRef Name, llvm::FunctionType *Type);
  llvm::FunctionType *typeFor(llvm::ArrayRef<llvm::Value *> Arguments);
};

} // namespace stillpoint

#endif
