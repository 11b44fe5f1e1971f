// What the functions that the plugin makes between managed and native code have
// in common.
#ifndef STILLPOINT_PASSES_LOWER_GLUE_H
#define STILLPOINT_PASSES_LOWER_GLUE_H

#include "support/Runtime.h"

namespace stillpoint {

/// All that decides how a call passes its arguments and result.
struct Signature {
  llvm::FunctionType *Type;
  llvm::CallingConv::ID Convention;
  llvm::AttributeList Attributes;
  /// These decide which registers a wide vector takes.
  llvm::Attribute Processor;
  llvm::Attribute Features;
  llvm::Attribute VectorWidth;
  /// The type that KCFI requires of an indirect callee, or null.
  llvm::Value *CheckedType = nullptr;

  static Signature of(const llvm::CallBase &Call);
  static Signature of(const llvm::Function &F);

  /// Without variadic or byval arguments: the former become \p Arguments'
  /// types, and the latter plain pointers.
  Signature fixed(llvm::ArrayRef<llvm::Type *> Arguments) const;

  llvm::SmallVector<llvm::OperandBundleDef, 1> bundles() const;

  using Key =
      std::tuple<void *, unsigned, void *, void *, void *, void *, void *>;
  Key key() const;
};

/// Builds the body of a new function, which is managed but has no roots.
class GlueBuilder : public RuntimeBuilder {
public:
  GlueBuilder(llvm::Module &M, const Signature &Own, const llvm::Twine &Name);

  llvm::Function *function() const { return GetInsertBlock()->getParent(); }
  llvm::SmallVector<llvm::Value *> arguments() const;

  /// Passes this function's arguments to \p Callee, and runs \p Cleanup both if
  /// that returns, given the result, and if it unwinds, given null.
  void forwardAndReturn(const Signature &Theirs, llvm::Value *Callee,
                        llvm::function_ref<void(llvm::Value *)> Cleanup);
};

/// Ends the builder's block by passing its function's arguments to \p Callee.
llvm::CallInst *returnCallOf(llvm::IRBuilder<> &B, const Signature &Theirs,
                             llvm::Value *Callee,
                             llvm::ArrayRef<llvm::Value *> Arguments);

} // namespace stillpoint

#endif
