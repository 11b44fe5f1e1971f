// What is known about the code on the other side of a call.
#ifndef STILLPOINT_PASSES_SUPPORT_CALLS_H
#define STILLPOINT_PASSES_SUPPORT_CALLS_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Instructions.h"

namespace stillpoint {

enum class CallKind : uint8_t {
  Leaf,        ///< Cannot collect, block or call back.
  Managed,     ///< Compiled through the plugin.
  Unknown,     ///< Managed or native; found out at run time.
  Native,      ///< Runs while collections go on.
  Cooperative, ///< Native code that holds references.
  Runtime      ///< One of the still_ functions.
};

CallKind classifyCall(const llvm::CallBase &Call);

/// True if a dispatcher could not pass on the arguments of \p Call by a jump,
/// so that a managed callee is reached through a thunk too.
bool needsThunk(const llvm::CallBase &Call);

/// True if no frame that calls \p F is ever walked, even by a raise.
bool isLeafDeclaration(const llvm::Function &F);

/// True of any call but a leaf. Exact only once leaves have been inferred.
bool isSafepoint(const llvm::Instruction &I);

/// The name of the function that \p V calls directly, or "".
llvm::StringRef calleeName(const llvm::Value *V);

/// A list, so that the caller may replace calls as it goes.
llvm::SmallVector<llvm::CallBase *> callsIn(llvm::Function &F);

bool isLongjmp(const llvm::CallBase &Call);

/// True if \p Call is marked as a tail call and its result is returned at once.
bool isInTailPosition(const llvm::CallBase &Call);

struct RegisterCount {
  unsigned Integers = 0;
  unsigned Floats = 0;

  /// False if \p T has a member that does not simply take registers.
  bool add(llvm::Type *T, const llvm::DataLayout &DL);
};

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

/// Gives each invoke of \p F a normal destination of its own, with no phis.
void isolateInvokeResults(llvm::Function &F);

/// The managed functions of a module whose bodies show that they cannot
/// collect.
class QuietFunctions {
public:
  explicit QuietFunctions(const llvm::Module &M);
  bool mayCollect(const llvm::Instruction &I) const;

private:
  llvm::SmallPtrSet<const llvm::Function *, 16> Quiet;
};

} // namespace stillpoint

#endif
