// What is known about the code on the other side of a call.
#ifndef STILLPOINT_PASSES_SUPPORT_CALLS_H
#define STILLPOINT_PASSES_SUPPORT_CALLS_H

#include "target/TargetInfo.h"

#include "llvm/IR/Instructions.h"

namespace stillpoint {

enum class CallKind : uint8_t {
  Leaf,        ///< Cannot collect, block or call back.
  Managed,     ///< Compiled through the plugin.
  Unknown,     ///< Managed or native; found out at run time.
  Native,      ///< Runs while collections go on.
  Cooperative, ///< Native code that holds references.
  Runtime      ///< One of the functions in Functions.def.
};

CallKind classifyCall(const llvm::CallBase &Call);

/// True if a dispatcher could not pass on the arguments of \p Call by a jump,
/// so that a managed callee is reached through a thunk too.
bool needsThunk(const llvm::CallBase &Call);

/// True if no frame that calls \p F is ever walked, even by a raise.
bool isLeafDeclaration(const llvm::Function &F);

/// True if \p Call is a plain call of code that the plugin has not compiled,
/// and that is neither LLVM's nor the runtime's.
bool callsNativeLeaf(const llvm::CallBase &Call);

/// True of any call but a leaf. Exact only once leaves have been inferred.
bool isSafepoint(const llvm::Instruction &I);

/// The name of the function that \p V calls directly, or "".
llvm::StringRef calleeName(const llvm::Value *V);

/// A list, so that the caller may replace calls as it goes.
llvm::SmallVector<llvm::CallBase *> callsIn(llvm::Function &F);

/// True if \p Call is marked as a tail call and its result is returned at once.
bool isInTailPosition(const llvm::CallBase &Call);

/// Adds the registers that \p T takes to \p Used. False if it has a member that
/// does not simply take registers.
bool countRegisters(RegisterCount &Used, llvm::Type *T,
                    const llvm::DataLayout &DL);

/// Code generation cannot make a statepoint or a jump of a call whose result
/// goes through memory.
bool isReturnedInRegisters(llvm::Type *Result, const llvm::Module &M);

/// The part of \p Attributes that says how arguments and results are passed.
llvm::AttributeList abiAttributes(llvm::LLVMContext &Context,
                                  llvm::AttributeList Attributes,
                                  unsigned ArgumentCount);

/// Puts in the place of \p Call, as a call or invoke alike, one of \p Callee.
llvm::CallBase *replaceCall(llvm::CallBase &Call, llvm::FunctionCallee Callee,
                            llvm::ArrayRef<llvm::Value *> Arguments);

/// Moves the body, name and properties of \p F to a new function of \p Type.
/// The caller rewires the arguments and uses, and erases \p F.
llvm::Function *retypeFunction(llvm::Function &F, llvm::FunctionType *Type);

/// A new internal function, with the module's choices of branch protection,
/// frame pointers and unwind tables.
llvm::Function *createFunction(llvm::Module &M, llvm::FunctionType *Type,
                               const llvm::Twine &Name);

/// Gives each invoke of \p F a normal destination of its own, with no phis.
/// True if that changed anything.
bool isolateInvokeResults(llvm::Function &F);

} // namespace stillpoint

#endif
