// Clang lets a reference go to a builtin such as strchr with no cast, and then
// gives the call, and perhaps the declaration, a type of its own. This puts in
// the casts, so that the function is libc's again, with all that LLVM knows of
// it.

#include "support/Calls.h"
#include "support/Library.h"
#include "support/References.h"
#include "clang/Recover.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace stillpoint {

static FunctionType *withRawPointers(FunctionType *Whole) {
  auto Raw = [](Type *T) -> Type * {
    return isReference(T) ? PointerType::getUnqual(T->getContext()) : T;
  };
  return FunctionType::get(Raw(Whole->getReturnType()),
                           map_to_vector(Whole->params(), Raw),
                           Whole->isVarArg());
}

void restoreBuiltinDeclarations(Module &M) {
  for (Function &F : make_early_inc_range(M))
    if (F.isDeclaration() && holdsReferences(F.getFunctionType()) &&
        libFuncDeclaredBy(F) != NotLibFunc) {
      F.replaceAllUsesWith(
          retypeFunction(F, withRawPointers(F.getFunctionType())));
      F.eraseFromParent();
    }
}

void castToCalleeType(CallBase &Call) {
  auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  FunctionType *Wanted = Callee ? Callee->getFunctionType() : nullptr;
  if (!Callee || Wanted == Call.getFunctionType() || Call.isMustTailCall() ||
      withRawPointers(Wanted) != withRawPointers(Call.getFunctionType()))
    return;
  IRBuilder<> B(&Call);
  for (auto [Argument, T] : zip(Call.args(), Wanted->params()))
    Argument =
        T->isPointerTy() ? B.CreatePointerCast(Argument, T) : Argument.get();
  Type *Expected = Call.getType();
  SmallVector<Use *> Uses(make_pointer_range(Call.uses()));
  Call.mutateFunctionType(Wanted);
  if (Expected == Call.getType() || Uses.empty())
    return;
  B.SetInsertPoint(pointAfter(&Call));
  Value *Result = B.CreateAddrSpaceCast(&Call, Expected);
  for (Use *U : Uses)
    U->set(Result);
}

} // namespace stillpoint
