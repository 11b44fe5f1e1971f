// Makes every tailcc call one that LLVM is sure to turn into a jump.
//
// LLVM's own tailcc has the callee pop its stack arguments, which it gets wrong
// when their number changes. Here nothing goes on the stack: arguments and
// results that do not fit in registers go through a buffer of the thread's,
// with no safepoint on the way. What is left is an ordinary sibling call.

#include "support/Calls.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/IR/AttributeMask.h"

using namespace llvm;

namespace stillpoint {
namespace {

/// How a tailcc signature is passed.
struct TailSignature {
  FunctionType *InRegisters;
  /// For each parameter, its place in the buffer if it has no register.
  SmallVector<std::optional<uint64_t>> Offsets;
  uint64_t BufferBytes = 0;
  bool BuffersResult;

  TailSignature(FunctionType *Whole, const Module &M)
      : BuffersResult(!isReturnedInRegisters(Whole->getReturnType(), M)) {
    const TargetInfo &Target = TargetInfo::of(M);
    const DataLayout &DL = M.getDataLayout();
    RegisterCount Used;
    SmallVector<Type *> Kept;
    for (Type *T : Whole->params()) {
      RegisterCount After = Used;
      bool Fits = countRegisters(After, T, DL) && Target.fitsArguments(After) &&
                  !(Target.SharedArguments != 0 && T->isVectorTy());
      Offsets.push_back(Fits ? std::nullopt : std::optional(BufferBytes));
      if (Fits) {
        Used = After;
        Kept.push_back(T);
      } else {
        BufferBytes += alignTo(DL.getTypeAllocSize(T), WordBytes);
      }
    }
    Type *Result = Whole->getReturnType();
    if (BuffersResult)
      BufferBytes =
          std::max<uint64_t>(BufferBytes, DL.getTypeAllocSize(Result));
    InRegisters = FunctionType::get(
        BuffersResult ? Type::getVoidTy(M.getContext()) : Result, Kept,
        Whole->isVarArg());
  }

  AttributeList attributes(LLVMContext &Context, AttributeList Old) const {
    SmallVector<AttributeSet> Kept;
    for (auto [Index, Offset] : enumerate(Offsets))
      if (!Offset)
        Kept.push_back(Old.getParamAttrs(Index).removeAttribute(
            Context, Attribute::Returned));
    return AttributeList::get(
        Context, Old.getFnAttrs().addAttribute(Context, attribute::Managed),
        BuffersResult ? AttributeSet() : Old.getRetAttrs(), Kept);
  }
};

class BufferBuilder : public RuntimeBuilder {
public:
  using RuntimeBuilder::RuntimeBuilder;

  Value *take(Type *T, uint64_t Offset) {
    return CreateAlignedLoad(T, offset(buffer(), Offset), Align(WordBytes));
  }
  void put(Value *V, uint64_t Offset) {
    CreateAlignedStore(V, offset(buffer(), Offset), Align(WordBytes));
  }

private:
  Value *buffer() {
    if (!Buffer)
      Buffer = Settings::of(module()).isTablesOnly()
                   ? ownBuffer()
                   : loadThread(ThreadField::TailArguments, getPtrTy());
    return Buffer;
  }

  Value *ownBuffer() {
    auto *Bytes = ArrayType::get(getInt8Ty(), STILL_MAX_TAIL_ARGUMENT_BYTES);
    GlobalVariable *Own =
        module().getOrInsertGlobal("still_tail_buffer", Bytes);
    Own->setInitializer(Constant::getNullValue(Bytes));
    Own->setLinkage(GlobalValue::LinkOnceODRLinkage);
    Own->setThreadLocal(true);
    Own->setAlignment(Align(WordBytes));
    return CreateThreadLocalAddress(Own);
  }

  Value *Buffer = nullptr;
};

} // namespace

static bool canLower(const TailSignature &Signature, AttributeList Attributes,
                     Instruction &Where) {
  if (Signature.BufferBytes <= STILL_MAX_TAIL_ARGUMENT_BYTES &&
      !Signature.InRegisters->isVarArg() &&
      !Attributes.hasAttrSomewhere(Attribute::ByVal))
    return true;
  refuse(Where,
         "tailcc cannot pass byval or variadic arguments, or more than " +
             Twine(unsigned{STILL_MAX_TAIL_ARGUMENT_BYTES}) +
             " bytes; pass a reference to them");
  return false;
}

/// If the call stays a jump and its result is in the buffer, returns the `ret`
/// that follows it, which then has nothing to put there.
static Instruction *lowerTailCall(CallBase &Call, bool CallerIsTailCC) {
  TailSignature Signature(Call.getFunctionType(), *Call.getModule());
  if (!canLower(Signature, Call.getAttributes(), Call))
    return nullptr;
  BufferBuilder B(&Call);
  SmallVector<Value *> Arguments;
  for (auto [Argument, Offset] : zip(Call.args(), Signature.Offsets))
    if (Offset)
      B.put(Argument, *Offset);
    else
      Arguments.push_back(Argument);

  bool IsJump = CallerIsTailCC && isInTailPosition(Call);
  if (Signature.BuffersResult)
    Call.replaceAllUsesWith(
        IsJump ? PoisonValue::get(Call.getType())
               : BufferBuilder(&*pointAfter(&Call)).take(Call.getType(), 0));
  AttributeList Attributes =
      Signature.attributes(B.getContext(), Call.getAttributes());
  CallBase *New = replaceCall(
      Call, {Signature.InRegisters, Call.getCalledOperand()}, Arguments);
  New->setCallingConv(CallingConv::C);
  New->setAttributes(Attributes);
  if (auto *Plain = dyn_cast<CallInst>(New); Plain && Plain->isMustTailCall())
    Plain->setTailCallKind(CallInst::TCK_Tail);
  return IsJump && Signature.BuffersResult ? New->getNextNode() : nullptr;
}

static void lowerTailDefinition(Function &F,
                                const SmallPtrSetImpl<Instruction *> &Jumps) {
  TailSignature Signature(F.getFunctionType(), *F.getParent());
  if (!canLower(Signature, F.getAttributes(), F.front().front()))
    return;
  Function *New = retypeFunction(F, Signature.InRegisters);
  New->setCallingConv(CallingConv::C);
  New->setAttributes(Signature.attributes(F.getContext(), F.getAttributes()));
  New->removeFnAttr("disable-tail-calls");
  BufferBuilder B(&*New->front().getFirstNonPHIOrDbgOrAlloca());
  Argument *Next = New->arg_begin();
  for (auto [Old, Offset] : zip(F.args(), Signature.Offsets)) {
    Value *Given = Offset ? B.take(Old.getType(), *Offset) : Next++;
    Given->takeName(&Old);
    Old.replaceAllUsesWith(Given);
  }
  for (BasicBlock &Block : *New)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
        Return && Signature.BuffersResult) {
      BufferBuilder Exit(Return);
      if (!Jumps.contains(Return))
        Exit.put(Return->getReturnValue(), 0);
      Exit.CreateRetVoid();
      Return->eraseFromParent();
    }
  F.replaceAllUsesWith(New);
  F.eraseFromParent();
}

/// Gives a tail call its own return, where optimisation has merged them.
static void duplicateReturn(CallBase &Call) {
  auto *Branch = dyn_cast_or_null<BranchInst>(Call.getNextNode());
  if (!Call.isTailCall() || !Branch || Branch->isConditional())
    return;
  BasicBlock *Next = Branch->getSuccessor(0);
  auto *Return = dyn_cast<ReturnInst>(Next->getFirstNonPHIIt());
  Value *Result = Return ? Return->getReturnValue() : nullptr;
  if (!Return ||
      (Result && Result->DoPHITranslation(Next, Call.getParent()) != &Call))
    return;
  ReturnInst::Create(Call.getContext(), Result ? &Call : nullptr,
                     Branch->getIterator());
  Next->removePredecessor(Call.getParent(), /*KeepOneInputPHIs=*/true);
  Branch->eraseFromParent();
}

bool LowerTailCallsPass::transform(Module &M, ModuleAnalysisManager &) {
  bool Changed = false;
  for (Function *F : pendingFunctions(M)) {
    bool IsTailCC = F->getCallingConv() == CallingConv::Tail;
    if (!IsTailCC && none_of(callsIn(*F), [](CallBase *Call) {
          return Call->getCallingConv() == CallingConv::Tail;
        }))
      continue;
    Changed = true;
    isolateInvokeResults(*F);
    SmallPtrSet<Instruction *, 8> Jumps;
    for (CallBase *Call : callsIn(*F))
      if (Call->getCallingConv() == CallingConv::Tail) {
        duplicateReturn(*Call);
        Jumps.insert(lowerTailCall(*Call, IsTailCC));
      }
    if (IsTailCC)
      lowerTailDefinition(*F, Jumps);
  }
  for (Function &F : M)
    if (F.getCallingConv() == CallingConv::Tail && !F.isDeclaration() &&
        !F.use_empty() && !isManaged(F) && any_of(F.users(), [](User *U) {
          return isa<CallBase>(U) &&
                 isManaged(*cast<CallBase>(U)->getFunction());
        }))
      refuse(F, "managed code calls it as tailcc, so it must be managed too; "
                "add gc \"stillpoint\"");
  return Changed;
}

} // namespace stillpoint
