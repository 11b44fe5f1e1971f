// The library calls that a loan for the length of the call does not cover. The
// runtime cannot tell how far a sort or a copy reaches in malloc memory, and a
// new thread takes its argument after the call has returned.

#include "prepare/Libraries.h"
#include "support/Calls.h"
#include "support/Library.h"
#include "support/Marks.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Runtime.h"
#include "support/Settings.h"

using namespace llvm;

namespace stillpoint {

static void sortWithBarriers(CallBase &Call) {
  enum Operand : uint8_t { Base, Count, Size, Comparison, Context };
  if (auto *Bytes = dyn_cast<ConstantInt>(Call.getArgOperand(Size));
      Bytes && Bytes->getZExtValue() % WordBytes != 0)
    return;
  RuntimeBuilder B(&Call);
  auto Pointer = [&](Operand Which) {
    return Which < Call.arg_size()
               ? B.CreatePointerCast(Call.getArgOperand(Which), B.getPtrTy())
               : Constant::getNullValue(B.getPtrTy());
  };
  // The runtime pins a reference for the call, where a cast would expose it.
  SmallVector<Value *> Arguments = {
      Call.getArgOperand(Base), Call.getArgOperand(Count),
      Call.getArgOperand(Size), Pointer(Comparison), Pointer(Context)};
  auto *Type = FunctionType::get(
      B.getVoidTy(), map_to_vector(Arguments, std::mem_fn(&Value::getType)),
      false);
  replaceCall(Call, {Type, B.declare(RuntimeFunction::still_sort).getCallee()},
              Arguments);
}

/// A new thread is given a malloc block of its routine and its argument. The
/// card of that block keeps the argument alive until the thread frees it.
static constexpr uint64_t ArgumentInLaunch = WordBytes;

static void freeLaunch(RuntimeBuilder &B, Value *Launch) {
  B.CreateFree(Launch)->setTailCall(false);
}

/// Any routine's result is in the register that a pointer would be in.
static Function *defineThreadRoutine(Module &M, Type *Argument, Type *Result) {
  RuntimeBuilder B(M.getContext());
  Function *F = createFunction(
      M, FunctionType::get(Result, B.getPtrTy(), false), "still.thread");
  F->setGC(StrategyName.str());
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  Value *Launch = F->getArg(0);
  Value *Routine = B.CreateLoad(B.getPtrTy(), Launch);
  Value *Given = B.CreateLoad(Argument, B.offset(Launch, ArgumentInLaunch));
  freeLaunch(B, Launch);
  B.CreateRet(
      B.CreateCall(FunctionType::get(Result, Argument, false), Routine, Given));
  return F;
}

/// The operand after \p Routine is its argument. A \p Result that is a
/// reference is kept for whoever joins the thread.
static void launchThrough(CallBase &Call, unsigned Routine, Type *Result,
                          bool IsZeroSuccess) {
  Value *Argument = Call.getArgOperand(Routine + 1);
  if (!Argument->getType()->isPointerTy() ||
      !isRawPointer(Call.getArgOperand(Routine)))
    return;
  RuntimeBuilder B(&Call);
  Value *Launch =
      B.CreateMalloc(B.getInt64Ty(), B.getInt8Ty(),
                     B.getInt64(ArgumentInLaunch + WordBytes), nullptr);
  B.CreateStore(Call.getArgOperand(Routine), Launch);
  B.CreateStore(Argument, B.offset(Launch, ArgumentInLaunch));
  Call.setArgOperand(
      Routine, defineThreadRoutine(B.module(), Argument->getType(), Result));
  Call.setArgOperand(Routine + 1,
                     B.CreatePointerCast(Launch, Argument->getType()));
  if (!Call.getType()->isIntegerTy())
    return;
  isolateInvokeResults(*Call.getFunction());
  B.SetInsertPoint(pointAfter(&Call));
  B.beginRarely(IsZeroSuccess ? B.CreateIsNotNull(&Call)
                              : B.CreateIsNull(&Call),
                "no.thread");
  freeLaunch(B, Launch);
}

/// A managed function that does what \p Mover does. Every module has the same
/// one, so pointers to it are equal.
static Function *defineStandIn(Function &Mover) {
  Module &M = *Mover.getParent();
  const std::string Name = ("still." + Mover.getName()).str();
  if (Function *Defined = M.getFunction(Name))
    return Defined;
  Function *F = createFunction(M, Mover.getFunctionType(), Name);
  F->setLinkage(GlobalValue::LinkOnceODRLinkage);
  if (M.getTargetTriple().supportsCOMDAT())
    F->setComdat(M.getOrInsertComdat(Name));
  F->setGC(StrategyName.str());
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
  if (libFuncDeclaredBy(Mover) == LibFunc_realloc) {
    B.CreateRet(B.CreateCall(&Mover, {F->getArg(0), F->getArg(1)}));
  } else {
    B.CreateMemMove(F->getArg(0), Align(1), F->getArg(1), Align(1),
                    F->getArg(2));
    B.CreateRet(F->getArg(0));
  }
  return F;
}

void protectLibraryPointers(Module &M) {
  const Settings Chosen = Settings::of(M);
  if (!Chosen.canExpose() || Chosen.IsFullyTyped || none_of(M, isFresh))
    return;
  auto IsKept = [](Use &U) {
    auto *I = dyn_cast<Instruction>(U.getUser());
    auto *Call = dyn_cast<CallBase>(U.getUser());
    return !I || (isFresh(*I->getFunction()) && !(Call && Call->isCallee(&U)));
  };
  for (Function &F : M)
    if (F.isDeclaration() && any_of(F.uses(), IsKept) &&
        is_contained({LibFunc_realloc, LibFunc_memcpy, LibFunc_memmove},
                     libFuncDeclaredBy(F)) &&
        !holdsReferences(F.getFunctionType()))
      F.replaceUsesWithIf(defineStandIn(F), IsKept);
}

void protectLibraryCalls(Function &F) {
  if (!Settings::of(*F.getParent()).canExpose())
    return;
  Type *Number = Type::getInt64Ty(F.getContext());
  for (CallBase *Call : callsIn(F)) {
    if (Call->isMustTailCall())
      continue;
    const LibraryRole Role = libraryRoleOf(Call);
    // Other systems' qsort_r takes its arguments in another order.
    if (libFuncOf(Call) == LibFunc_qsort ||
        (Role == LibraryRole::SortsWithContext &&
         F.getParent()->getTargetTriple().isOSLinux()))
      sortWithBarriers(*Call);
    else if (Role == LibraryRole::StartsPosixThread)
      launchThrough(*Call, 2, referenceType(F.getContext()),
                    /*IsZeroSuccess=*/true);
    else if (Role == LibraryRole::StartsCThread)
      launchThrough(*Call, 1, Number, /*IsZeroSuccess=*/true);
    else if (calls(Call, RuntimeFunction::still_spawn))
      launchThrough(*Call, 0, Number, /*IsZeroSuccess=*/false);
  }
}

} // namespace stillpoint
