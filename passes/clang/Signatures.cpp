// On AArch64 and Windows, and past the registers on x86-64, Clang passes a
// small struct as an i64 or a [2 x i64]. The variable that it is loaded from or
// stored to still has the struct's type, so this gives the references in it
// their own. They use the same registers.

#include "analysis/Places.h"
#include "support/Calls.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "clang/Recover.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace stillpoint {

/// A bit for each word of a value that is a reference.
using WordMask = unsigned;

static unsigned coercedWords(Type *T) {
  if (T->isIntegerTy(64))
    return 1;
  return T == ArrayType::get(Type::getInt64Ty(T->getContext()), 2) ? 2 : 0;
}

static WordMask maskAt(Instruction &Access) {
  WordMask Mask = 0;
  if (auto Offsets =
          declaredReferences(accessedAddress(Access),
                             coercedWords(accessedType(Access)) * WordBytes,
                             Access.getDataLayout()))
    for (uint64_t Offset : *Offsets)
      Mask |= 1U << (Offset / WordBytes);
  return Mask;
}

static bool accessesFirstMember(Value *V) {
  auto *Member =
      dyn_cast_or_null<GetElementPtrInst>(getLoadStorePointerOperand(V));
  return Member && Member->getSourceElementType()->isStructTy() &&
         Member->hasAllZeroIndices();
}

static WordMask producedMask(Value *V) {
  if (coercedWords(V->getType()) == 0)
    return 0;
  if (auto *Cast = dyn_cast<PtrToIntInst>(V))
    return isReference(Cast->getOperand(0)) &&
           accessesFirstMember(Cast->getOperand(0));
  auto *Load = dyn_cast<LoadInst>(V);
  return Load ? maskAt(*Load) : 0;
}

static WordMask consumedMask(Value *V) {
  if (coercedWords(V->getType()) == 0 || !V->hasOneUse())
    return 0;
  User *Only = V->user_back();
  if (isa<IntToPtrInst>(Only))
    return isReference(Only) && Only->hasOneUse() &&
           accessesFirstMember(Only->user_back());
  auto *Store = dyn_cast<StoreInst>(Only);
  return Store ? maskAt(*Store) : 0;
}

/// An array is never split between registers and the stack, but a struct is.
/// So one that would start in the last register \p Skips it.
static Type *withReferences(Type *T, WordMask Mask, bool Skips = false) {
  if (Mask == 0)
    return T;
  Type *Reference = referenceType(T->getContext());
  if (coercedWords(T) == 1)
    return Reference;
  if (Mask == 3)
    return ArrayType::get(Reference, 2);
  Type *Word = T->getArrayElementType();
  SmallVector<Type *> Members(Skips ? 3 : 2, Word);
  Members[Members.size() - (Mask == 1 ? 2 : 1)] = Reference;
  return StructType::get(T->getContext(), Members);
}

/// Counts AArch64's general argument registers.
static bool startsInLastRegister(ArrayRef<Type *> Before,
                                 AttributeList Attributes) {
  constexpr unsigned LastRegister = 7;
  unsigned Used = 0;
  for (auto [Index, T] : enumerate(Before))
    if (T->isIntegerTy(128))
      Used = alignTo(Used, 2) + 2;
    else if (!Attributes.hasParamAttr(Index, Attribute::StructRet))
      forEachMember(T, [&](ArrayRef<unsigned>, Type *Member) {
        Used += Member->isIntOrPtrTy();
      });
  return Used == LastRegister;
}

static Value *convertWords(IRBuilder<> &B, Value *V, Type *To) {
  if (!To->isAggregateType() || V->getType() == To)
    return B.CreateBitOrPointerCast(V, To);
  auto Skipped = [](Type *T) {
    return T->isStructTy() ? T->getStructNumElements() - 2 : 0;
  };
  Value *Result = Constant::getNullValue(To);
  for (unsigned I = 0; I < 2; ++I) {
    unsigned Index = Skipped(To) + I;
    Result = B.CreateInsertValue(
        Result,
        B.CreateBitOrPointerCast(
            B.CreateExtractValue(V, Skipped(V->getType()) + I),
            ExtractValueInst::getIndexedType(To, Index)),
        Index);
  }
  return Result;
}

/// Elsewhere a cast of a struct's first member is the programmer's.
static bool mayBeCoerced(const Function &F, unsigned Argument) {
  return Argument >= TargetInfo::of(*F.getParent()).FirstCoercedArgument;
}

static void recoverDefinition(Function &F) {
  WordMask ResultMask = 0;
  for (BasicBlock &Block : F)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
        Return && Return->getReturnValue() && mayBeCoerced(F, 0))
      ResultMask |= producedMask(Return->getReturnValue());
  SmallVector<Type *> Parameters;
  for (Argument &A : F.args())
    Parameters.push_back(
        withReferences(A.getType(), consumedMask(&A),
                       startsInLastRegister(Parameters, F.getAttributes())));
  auto *Type = FunctionType::get(withReferences(F.getReturnType(), ResultMask),
                                 Parameters, F.isVarArg());
  if (Type == F.getFunctionType())
    return;

  Function *New = retypeFunction(F, Type);
  IRBuilder<> B(&*New->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (auto [Old, Given] : zip(F.args(), New->args())) {
    Given.takeName(&Old);
    Old.replaceAllUsesWith(convertWords(B, &Given, Old.getType()));
  }
  for (BasicBlock &Block : *New)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
        Return && ResultMask != 0) {
      B.SetInsertPoint(Return);
      Return->setOperand(
          0, convertWords(B, Return->getOperand(0), Type->getReturnType()));
    }
  F.replaceAllUsesWith(New);
  F.eraseFromParent();
}

/// A struct that is loaded through a bare pointer might hold anything.
static void pinIfUntyped(Value *Argument) {
  auto *Load = dyn_cast<LoadInst>(Argument);
  if (!Load || coercedWords(Load->getType()) != 2 ||
      declaredReferences(Load->getPointerOperand(), 2 * WordBytes,
                         Load->getDataLayout()))
    return;
  AllocaInst *Pin = createSlot(*Load->getFunction(), Load->getType(), "pin");
  markAmbiguous(*Pin, nullptr);
  new StoreInst(Load, Pin, pointAfter(Load));
}

static void recoverCall(CallBase &Call) {
  FunctionType *Old = Call.getFunctionType();
  // A definition has better evidence than any one call.
  FunctionType *Known = nullptr;
  auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (Call.isMustTailCall())
    Known = Call.getFunction()->getFunctionType();
  else if (Callee && Callee->hasFnAttribute(attribute::FromC) &&
           Callee->arg_size() == Old->getNumParams())
    Known = Callee->getFunctionType();

  IRBuilder<> B(&Call);
  SmallVector<Type *> Types;
  SmallVector<Value *> Arguments;
  for (auto [Index, Argument] : enumerate(Call.args())) {
    Type *T = Argument->getType();
    if (Known && Index < Known->getNumParams() && coercedWords(T) != 0 &&
        holdsReferences(Known->getParamType(Index)))
      T = Known->getParamType(Index);
    else if (WordMask Mask = mayBeCoerced(*Call.getFunction(), Index)
                                 ? producedMask(Argument)
                                 : 0)
      T = withReferences(T, Mask,
                         startsInLastRegister(Types, Call.getAttributes()));
    else if (!Known)
      pinIfUntyped(Argument);
    Types.push_back(T);
    Arguments.push_back(convertWords(B, Argument, T));
  }
  Type *Result = Call.getType();
  if (Known && coercedWords(Result) != 0 &&
      holdsReferences(Known->getReturnType()))
    Result = Known->getReturnType();
  else if (mayBeCoerced(*Call.getFunction(), 0))
    Result = withReferences(Result, consumedMask(&Call));
  if (Result == Call.getType() && equal(Arguments, Call.args()))
    return;

  for (auto [Argument, Converted] : zip(Call.args(), Arguments))
    Argument = Converted;
  SmallVector<Use *> Uses(make_pointer_range(Call.uses()));
  Call.mutateFunctionType(
      FunctionType::get(Result, ArrayRef(Types).take_front(Old->getNumParams()),
                        Old->isVarArg()));
  if (Uses.empty())
    return;
  B.SetInsertPoint(pointAfter(&Call));
  Value *AsBefore = convertWords(B, &Call, Old->getReturnType());
  for (Use *U : Uses)
    U->set(AsBefore);
  if (Call.isMustTailCall()) {
    Instruction *Return = Call.getParent()->getTerminator();
    Return->setOperand(0, &Call);
    while (Return->getPrevNode() != &Call)
      Return->getPrevNode()->eraseFromParent();
  }
}

void recoverSignatures(Module &M) {
  for (Function *F : freshFunctions(M))
    if (F->hasFnAttribute(attribute::FromC))
      recoverDefinition(*F);
  for (Function *F : freshFunctions(M))
    if (F->hasFnAttribute(attribute::FromC)) {
      isolateInvokeResults(*F);
      for (CallBase *Call : callsIn(*F))
        if (!Call->isInlineAsm() && !isa<IntrinsicInst>(Call))
          recoverCall(*Call);
    }
}

} // namespace stillpoint
