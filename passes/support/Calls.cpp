#include "support/Calls.h"
#include "support/Marks.h"
#include "support/References.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stillpoint {

/// Library functions that take no lock, make no system call and call nothing.
static bool isPureLibraryFunction(StringRef Name) {
  static const StringSet<> Mathematics = {
      "acos",     "acosh",    "asin",    "asinh",  "atan",  "atan2",
      "atanh",    "cbrt",     "ceil",    "cos",    "cosh",  "erf",
      "erfc",     "exp",      "exp2",    "expm1",  "fabs",  "floor",
      "fma",      "fmax",     "fmin",    "fmod",   "frexp", "hypot",
      "ldexp",    "llrint",   "llround", "log",    "log10", "log1p",
      "log2",     "lrint",    "lround",  "modf",   "pow",   "rint",
      "round",    "scalbn",   "sin",     "sincos", "sinh",  "sqrt",
      "tan",      "copysign", "tanh",    "trunc",  "exp10", "nearbyint",
      "remainder"};
  static const StringSet<> Others = {"abs",
                                     "bcmp",
                                     "labs",
                                     "llabs",
                                     "memchr",
                                     "memcmp",
                                     "memcpy",
                                     "memmove",
                                     "memrchr",
                                     "memset",
                                     "stpcpy",
                                     "strcat",
                                     "strchr",
                                     "strcmp",
                                     "strcpy",
                                     "strcspn",
                                     "strlen",
                                     "strncat",
                                     "strncmp",
                                     "strncpy",
                                     "strnlen",
                                     "strpbrk",
                                     "strrchr",
                                     "strspn",
                                     "strstr",
                                     "tolower",
                                     "toupper",
                                     "_errno",
                                     "__error",
                                     "__errno_location",
                                     "__ctype_b_loc",
                                     "__ctype_tolower_loc",
                                     "__ctype_toupper_loc",
                                     "__cxa_begin_catch",
                                     "__cxa_get_exception_ptr",
                                     "_Unwind_Resume",
                                     "__stack_chk_fail"};
  return Others.contains(Name) || Mathematics.contains(Name) ||
         ((Name.ends_with("f") || Name.ends_with("l")) &&
          Mathematics.contains(Name.drop_back())) ||
         Name.starts_with("__tsan_") || Name.starts_with("__ubsan_");
}

/// For input that declares these itself, without the headers' annotations.
static bool isRuntimeLeaf(StringRef Name) {
  return is_contained({"still_tag", "still_ref_count", "still_caught",
                       "still_raise", "still_log_range", "still_move_range",
                       "still_fill_range"},
                      Name);
}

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

bool isLongjmp(const CallBase &Call) {
  return is_contained({"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"},
                      calleeName(&Call)) &&
         cast<Function>(Call.getCalledOperand())->isDeclaration();
}

bool isLeafDeclaration(const Function &F) {
  return F.isDeclaration() &&
         (F.isIntrinsic() || F.hasFnAttribute(attribute::Leaf) ||
          isPureLibraryFunction(F.getName()));
}

CallKind classifyCall(const CallBase &Call) {
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (Call.isInlineAsm() || (Callee && Callee->isIntrinsic()) ||
      Call.hasFnAttr(attribute::Leaf) ||
      Call.hasFnAttr(Attribute::ReturnsTwice) || isLongjmp(Call) ||
      Call.getFunction()->hasFnAttribute(attribute::Leaf))
    return CallKind::Leaf;
  if (Call.hasFnAttr(attribute::Cooperative))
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
  StringRef Name = Callee->getName();
  if (isPureLibraryFunction(Name) || isRuntimeLeaf(Name))
    return CallKind::Leaf;
  return Name.starts_with("still_") ? CallKind::Runtime : CallKind::Unknown;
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

bool RegisterCount::add(Type *T, const DataLayout &DL) {
  constexpr uint64_t VectorBits = 128;
  bool IsSimple = true;
  forEachMember(T, [&](ArrayRef<unsigned>, Type *Member) {
    TypeSize Bits = DL.getTypeSizeInBits(Member);
    if (Member->isIntOrPtrTy())
      Integers += divideCeil(Bits, WordBytes * 8);
    else if (Member->isFloatTy() || Member->isDoubleTy() ||
             (Member->isVectorTy() && Bits == TypeSize::getFixed(VectorBits) &&
              !Member->isIntOrIntVectorTy(1)))
      ++Floats;
    else
      IsSimple = false;
  });
  return IsSimple;
}

bool isReturnedInRegisters(Type *Result, const Module &M) {
  RegisterCount Used;
  bool IsX86 = M.getTargetTriple().isX86();
  return Result->isVoidTy() || (Used.add(Result, M.getDataLayout()) &&
                                Used.Integers <= (IsX86 ? 3U : 8U) &&
                                Used.Floats <= (IsX86 ? 2U : 8U));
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

void isolateInvokeResults(Function &F) {
  for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
    Instruction *End = Block->getTerminator();
    if (!isa<CallBase>(End))
      continue;
    for (unsigned I = 0; I < End->getNumSuccessors(); ++I) {
      if (End->getSuccessor(I)->isEHPad())
        continue;
      SplitCriticalEdge(End, I);
      if (End->getSuccessor(I)->getSinglePredecessor())
        FoldSingleEntryPHINodes(End->getSuccessor(I));
    }
  }
}

QuietFunctions::QuietFunctions(const Module &M) {
  for (const Function &F : M)
    if (isManaged(F) && !isLowered(F) && F.hasExactDefinition())
      Quiet.insert(&F);
  SmallVector<const Function *> Collecting;
  for (const Function &F : M)
    if (Quiet.contains(&F) &&
        any_of(instructions(F),
               [&](const Instruction &I) { return mayCollect(I); })) {
      Quiet.erase(&F);
      Collecting.push_back(&F);
    }
  while (!Collecting.empty())
    for (const Use &U : Collecting.pop_back_val()->uses()) {
      const auto *Call = dyn_cast<CallBase>(U.getUser());
      if (Call && Call->isCallee(&U) && isSafepoint(*Call) &&
          Quiet.erase(Call->getFunction()))
        Collecting.push_back(Call->getFunction());
    }
}

bool QuietFunctions::mayCollect(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  CallKind Kind = classifyCall(*Call);
  return Kind != CallKind::Leaf &&
         (Kind != CallKind::Managed || Call->hasFnAttr(attribute::Safepoint) ||
          !Quiet.contains(dyn_cast<Function>(Call->getCalledOperand())));
}

} // namespace stillpoint
