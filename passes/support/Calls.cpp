#include "support/Calls.h"
#include "support/Library.h"
#include "support/Markers.h"
#include "support/Marks.h"
#include "support/References.h"
#include "support/RuntimeFunctions.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stillpoint {

StringRef calleeName(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  const auto *Callee =
      Call ? dyn_cast<Function>(Call->getCalledOperand()) : nullptr;
  return Callee ? Callee->getName() : "";
}

SmallVector<CallBase *> callsIn(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  return Calls;
}

bool isLeafDeclaration(const Function &F) {
  return F.isDeclaration() &&
         (F.isIntrinsic() || F.hasFnAttribute(attribute::Leaf));
}

CallKind classifyCall(const CallBase &Call) {
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (Call.isInlineAsm() || (Callee && Callee->isIntrinsic()) ||
      Call.hasFnAttr(attribute::Leaf) ||
      Call.hasFnAttr(Attribute::ReturnsTwice) ||
      libraryRoleOf(&Call) == LibraryRole::LongJump ||
      Call.getFunction()->hasFnAttribute(attribute::Leaf))
    return CallKind::Leaf;
  // The runtime looks after references itself, whatever its declaration says.
  const RuntimeFunctionInfo *Runtime = RuntimeFunctionInfo::calledBy(&Call);
  if (Call.hasFnAttr(attribute::Cooperative) && !Runtime)
    return CallKind::Cooperative;
  if (Call.hasFnAttr(attribute::Managed) ||
      Call.getCallingConv() == CallingConv::Tail)
    return CallKind::Managed;
  if (!Callee)
    return CallKind::Unknown;
  // The linker may choose another file's copy, which may be native.
  if (isManaged(*Callee))
    return Callee->isWeakForLinker() &&
                   !holdsReferences(Callee->getFunctionType())
               ? CallKind::Unknown
               : CallKind::Managed;
  if (Callee->isStrongDefinitionForLinker())
    return CallKind::Native;
  if (!Runtime)
    return CallKind::Unknown;
  return Runtime->has(RuntimeFunctionInfo::Leaf) ? CallKind::Leaf
                                                 : CallKind::Runtime;
}

bool callsNativeLeaf(const CallBase &Call) {
  // An empty statement can only hand its operands back.
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return !Assembly->getAsmString().empty() ||
           !(Call.getType()->isVoidTy() || isReference(&Call));
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  return classifyCall(Call) == CallKind::Leaf && !isMarker(&Call) &&
         !RuntimeFunctionInfo::declaredBy(Call.getCalledOperand()) &&
         !(Callee && (Callee->isIntrinsic() || isManaged(*Callee)));
}

bool needsThunk(const CallBase &Call) {
  return Call.getFunctionType()->isVarArg() || Call.hasByValArgument();
}

bool isSafepoint(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && classifyCall(*Call) != CallKind::Leaf;
}

bool isInTailPosition(const CallBase &Call) {
  const auto *Return = dyn_cast_or_null<ReturnInst>(Call.getNextNode());
  return Call.isTailCall() && Return &&
         (!Return->getReturnValue() || Return->getReturnValue() == &Call);
}

bool countRegisters(RegisterCount &Used, Type *T, const DataLayout &DL) {
  constexpr uint64_t VectorBits = 128;
  bool IsSimple = true;
  forEachMember(T, [&](ArrayRef<unsigned>, Type *Member) {
    TypeSize Bits = DL.getTypeSizeInBits(Member);
    if (Member->isIntOrPtrTy())
      Used.Integers += divideCeil(Bits, WordBytes * 8);
    else if (Member->isFloatTy() || Member->isDoubleTy() ||
             (Member->isVectorTy() && Bits == TypeSize::getFixed(VectorBits) &&
              !Member->isIntOrIntVectorTy(1)))
      ++Used.Floats;
    else
      IsSimple = false;
  });
  return IsSimple;
}

bool isReturnedInRegisters(Type *Result, const Module &M) {
  RegisterCount Used;
  return Result->isVoidTy() ||
         (countRegisters(Used, Result, M.getDataLayout()) &&
          TargetInfo::of(M).fitsResults(Used));
}

AttributeList abiAttributes(LLVMContext &Context, AttributeList Attributes,
                            unsigned ArgumentCount) {
  auto Filter = [&](AttributeSet Set) {
    AttrBuilder Kept(Context);
    for (Attribute::AttrKind Kind :
         {Attribute::ZExt, Attribute::SExt, Attribute::InReg, Attribute::ByVal,
          Attribute::StructRet, Attribute::Nest, Attribute::StackAlignment,
          Attribute::SwiftSelf, Attribute::SwiftAsync})
      if (Set.hasAttribute(Kind))
        Kept.addAttribute(Set.getAttribute(Kind));
    if (Set.hasAttribute(Attribute::ByVal))
      Kept.addAlignmentAttr(Set.getAlignment());
    return AttributeSet::get(Context, Kept);
  };
  SmallVector<AttributeSet> Parameters;
  for (unsigned I = 0; I < ArgumentCount; ++I)
    Parameters.push_back(Filter(Attributes.getParamAttrs(I)));
  return AttributeList::get(Context, {}, Filter(Attributes.getRetAttrs()),
                            Parameters);
}

CallBase *replaceCall(CallBase &Call, FunctionCallee Callee,
                      ArrayRef<Value *> Arguments) {
  CallBase *New = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call)) {
    New = InvokeInst::Create(Callee, Invoke->getNormalDest(),
                             Invoke->getUnwindDest(), Arguments, "",
                             Call.getIterator());
  } else {
    New = CallInst::Create(Callee, Arguments, "", Call.getIterator());
    cast<CallInst>(New)->setTailCallKind(
        cast<CallInst>(Call).getTailCallKind());
  }
  New->setCallingConv(Call.getCallingConv());
  New->setDebugLoc(Call.getDebugLoc());
  if (!New->getType()->isVoidTy())
    New->takeName(&Call);
  if (!Call.use_empty())
    Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
  return New;
}

Function *retypeFunction(Function &F, FunctionType *Type) {
  Function *New = Function::Create(Type, F.getLinkage(), F.getAddressSpace());
  F.getParent()->getFunctionList().insert(F.getIterator(), New);
  New->copyAttributesFrom(&F);
  New->setComdat(F.getComdat());
  New->copyMetadata(&F, 0);
  F.clearMetadata();
  New->takeName(&F);
  New->splice(New->begin(), &F);
  return New;
}

Function *createFunction(Module &M, FunctionType *Type, const Twine &Name) {
  return Function::createWithDefaultAttr(
      Type, GlobalValue::InternalLinkage,
      M.getDataLayout().getProgramAddressSpace(), Name, &M);
}

bool isolateInvokeResults(Function &F) {
  bool Changed = false;
  for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
    Instruction *End = Block->getTerminator();
    if (!isa<CallBase>(End))
      continue;
    for (unsigned I = 0; I < End->getNumSuccessors(); ++I) {
      if (End->getSuccessor(I)->isEHPad())
        continue;
      Changed |= SplitCriticalEdge(End, I) != nullptr;
      if (End->getSuccessor(I)->getSinglePredecessor())
        Changed |= FoldSingleEntryPHINodes(End->getSuccessor(I));
    }
  }
  return Changed;
}

} // namespace stillpoint
