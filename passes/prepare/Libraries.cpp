// The library functions that move or keep references where no collection would
// find them: sorting, starting a thread, and throwing a C++ exception.

#include "prepare/Libraries.h"
#include "analysis/Origins.h"
#include "analysis/Places.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stillpoint {

static SmallVector<CallBase *> freshCallsOf(Module &M, StringRef Name,
                                            unsigned LeastArguments) {
  SmallVector<CallBase *> Calls;
  if (Function *Callee = M.getFunction(Name); Callee && Callee->isDeclaration())
    for (User *U : Callee->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledOperand() == Callee &&
          Call->arg_size() >= LeastArguments && !Call->isMustTailCall() &&
          isFresh(*Call->getFunction()))
        Calls.push_back(Call);
  for (CallBase *Call : Calls)
    if (isa<InvokeInst>(Call))
      isolateInvokeResults(*Call->getFunction());
  return Calls;
}

static CallInst *callByName(RuntimeBuilder &B, StringRef Name, Type *Result,
                            ArrayRef<Value *> Arguments = {}) {
  auto Types = map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  CallInst *Call =
      B.CreateCall(B.module().getOrInsertFunction(
                       Name, FunctionType::get(Result, Types, false)),
                   Arguments);
  Call->setDoesNotThrow();
  return Call;
}

/// Starts a managed function of one raw pointer, which native code will call.
static Function *beginCallback(RuntimeBuilder &B, Module &M, Type *Result,
                               const Twine &Name) {
  Function *F =
      createFunction(M, FunctionType::get(Result, B.getPtrTy(), false), Name);
  F->setGC(StrategyName.str());
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  return F;
}

static bool readsElementWithReferences(Instruction &I) {
  if (isa<LoadInst>(I))
    return holdsReferences(I.getType()) && isRawPointer(I.getOperand(0)) &&
           !isOutsideHeap(I.getOperand(0));
  auto *Copy = isa<MemTransferInst>(I) || isHiddenWrite(&I)
                   ? dyn_cast<AllocaInst>(I.getOperand(0))
                   : nullptr;
  return Copy && holdsReferences(Copy->getAllocatedType());
}

static bool mayHoldReferences(Origin Array) {
  if (auto *Variable = dyn_cast<AllocaInst>(Array.Object))
    return contentsOf(*Variable) != Contents::RawData;
  if (auto *Global = dyn_cast<GlobalVariable>(Array.Object))
    return isRootGlobal(*Global);
  std::optional<Allocation> Object = Allocation::match(Array.Object);
  return isReference(Array.Object) &&
         (!Object || Object->isReferenceAt(std::nullopt) != false);
}

/// qsort holds elements in buffers of its own while it compares, and moves them
/// with no barrier. So an array of references goes to still_sort instead.
static void protectSort(CallBase &Call, Origins &Sources) {
  enum Operand : uint8_t { Base, Count, Size, Comparison, Context };
  auto *Bytes = dyn_cast<ConstantInt>(Call.getArgOperand(Size));
  auto *Compare = dyn_cast<Function>(Call.getArgOperand(Comparison));
  if ((Bytes && Bytes->getZExtValue() % WordBytes != 0) ||
      (!(Compare &&
         any_of(instructions(Compare), readsElementWithReferences)) &&
       none_of(Sources.of(Call.getArgOperand(Base)), mayHoldReferences)))
    return;
  RuntimeBuilder B(&Call);
  auto Word = [&](Operand Which) {
    return B.CreateZExtOrTrunc(Call.getArgOperand(Which), B.getInt64Ty());
  };
  Type *Pointer = B.getPtrTy();
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Constant::getNullValue(Call.getType()));
  replaceCall(Call, B.declare(RuntimeFunction::still_sort),
              {B.CreatePointerCast(Call.getArgOperand(Base), Pointer),
               Word(Count), Word(Size), Call.getArgOperand(Comparison),
               Call.arg_size() > Context
                   ? B.CreatePointerCast(Call.getArgOperand(Context), Pointer)
                   : Constant::getNullValue(Pointer)});
}

namespace {

struct ThreadStarter {
  StringLiteral Name;
  /// The argument that names the routine. Its own argument is the next.
  unsigned Routine;
  bool IsZeroSuccess;
};

/// The words of the malloc block that a new thread is given instead.
enum LaunchWord : uint8_t {
  LaunchRoutine,
  LaunchArgument,
  LaunchPin,
  LaunchWords
};

} // namespace

static constexpr ThreadStarter ThreadStarters[] = {{"pthread_create", 2, true},
                                                   {"thrd_create", 1, true},
                                                   {"still_spawn", 0, false}};

static void releaseLaunch(RuntimeBuilder &B, Value *Launch) {
  B.call(RuntimeFunction::still_unpin,
         B.CreateLoad(B.getPtrTy(), B.offset(Launch, LaunchPin * WordBytes)));
  callByName(B, "free", B.getVoidTy(), Launch);
}

/// Any routine's result is in the register that a pointer would be in.
static Function *defineThreadRoutine(Module &M, Type *Argument) {
  RuntimeBuilder B(M.getContext());
  Function *F = beginCallback(B, M, B.getPtrTy(), "still.thread");
  Value *Launch = F->getArg(0);
  Value *Routine = B.CreateLoad(B.getPtrTy(), Launch);
  Value *Given = B.CreateLoad(referenceType(M.getContext()),
                              B.offset(Launch, LaunchArgument * WordBytes));
  releaseLaunch(B, Launch);
  B.CreateRet(B.CreateCall(FunctionType::get(B.getPtrTy(), Argument, false),
                           Routine, B.CreatePointerCast(Given, Argument)));
  return F;
}

/// The call may return before the thread has its argument, which therefore
/// stays pinned until then.
static void protectThreadArgument(CallBase &Call,
                                  const ThreadStarter &Starter) {
  Value *Routine = Call.getArgOperand(Starter.Routine);
  Value *Argument = Call.getArgOperand(Starter.Routine + 1);
  Module &M = *Call.getModule();
  RuntimeBuilder B(&Call);
  Value *Reference =
      B.CreatePointerCast(Argument, referenceType(M.getContext()));
  Value *Pin = B.call(RuntimeFunction::still_pin, Reference);
  Value *Launch = callByName(B, "malloc", B.getPtrTy(),
                             B.getInt64(LaunchWords * WordBytes));
  B.CreateStore(Routine, Launch);
  // The checker would refuse a plain store, not knowing of the pin.
  B.call(RuntimeFunction::still_store,
         {B.offset(Launch, LaunchArgument * WordBytes), Reference});
  B.CreateStore(Pin, B.offset(Launch, LaunchPin * WordBytes));
  Call.setArgOperand(Starter.Routine,
                     defineThreadRoutine(M, Argument->getType()));
  Call.setArgOperand(Starter.Routine + 1,
                     B.CreatePointerCast(Launch, Argument->getType()));
  if (!Call.getType()->isIntegerTy())
    return;

  B.SetInsertPoint(pointAfter(&Call));
  B.beginRarely(Starter.IsZeroSuccess ? B.CreateIsNotNull(&Call)
                                      : B.CreateIsNull(&Call),
                "no.thread");
  releaseLaunch(B, Launch);
}

static bool mayBeInHeap(Origin From) {
  return !isa<AllocaInst, Constant, IntToPtrInst>(From.Object) ||
         isReference(From.Object);
}

/// A thrown object's words pin from its allocation to its destruction.
static void protectThrownObject(CallBase &Allocate) {
  constexpr unsigned Destructor = 2;
  auto *Bytes = dyn_cast<ConstantInt>(Allocate.getArgOperand(0));
  CallBase *Throw = throwOf(Allocate);
  if (!Throw || (Bytes && Bytes->getZExtValue() < WordBytes))
    return;
  RuntimeBuilder B(&*pointAfter(&Allocate));
  for (User *U : to_vector(Allocate.users()))
    if (calleeName(U) == "__cxa_free_exception") {
      RuntimeBuilder Before(cast<Instruction>(U));
      Before.call(RuntimeFunction::still_remove_roots, &Allocate);
    }
  B.call(RuntimeFunction::still_add_ambiguous_roots,
         {&Allocate,
          B.CreateUDiv(B.CreateZExt(Allocate.getArgOperand(0), B.getInt64Ty()),
                       B.getInt64(WordBytes))});

  B.SetCurrentDebugLocation({});
  Function *Destroy =
      beginCallback(B, *Allocate.getModule(), B.getVoidTy(), "still.destroy");
  if (Value *Own = Throw->getArgOperand(Destructor);
      !isa<ConstantPointerNull>(Own))
    B.CreateCall(Destroy->getFunctionType(), Own, Destroy->getArg(0));
  B.call(RuntimeFunction::still_remove_roots, Destroy->getArg(0));
  B.CreateRetVoid();
  Throw->setArgOperand(Destructor, Destroy);
}

CallBase *throwOf(CallBase &Allocate) {
  auto *Throw = find_singleton<CallBase>(Allocate.users(), [](User *U, bool) {
    return is_contained({"__cxa_throw", "__cxa_init_primary_exception"},
                        calleeName(U))
               ? cast<CallBase>(U)
               : nullptr;
  });
  return Throw && Throw->arg_size() == 3 &&
                 isa<Constant>(Throw->getArgOperand(2))
             ? Throw
             : nullptr;
}

bool registersRoots(const Module &M) {
  using enum RuntimeFunction;
  return declarationOf(M, still_add_roots) ||
         declarationOf(M, still_add_ambiguous_roots) ||
         declarationOf(M, still_add_scanner);
}

void protectLibraryCalls(Module &M) {
  Settings Chosen = Settings::of(M);
  if (Chosen.isTablesOnly())
    return;
  bool IsConservative = Chosen.Heap == Collector::Boehm;
  Origins Sources(M);
  for (const ThreadStarter &Starter : ThreadStarters)
    for (CallBase *Call : freshCallsOf(M, Starter.Name, Starter.Routine + 2)) {
      Value *Argument = Call->getArgOperand(Starter.Routine + 1);
      if (!Argument->getType()->isPointerTy())
        continue;
      SmallVector<Origin> From = Sources.of(Argument);
      if (!IsConservative && any_of(From, mayBeInHeap))
        protectThreadArgument(*Call, Starter);
      else if (any_of(From, [](Origin O) { return isReference(O.Object); }))
        refuse(*Call, "the conservative mode does not support a reference as a "
                      "thread's argument; pass it in a global");
    }
  if (IsConservative)
    return;
  for (CallBase *Call : freshCallsOf(M, "qsort", 4))
    protectSort(*Call, Sources);
  // Other systems' takes its arguments in another order.
  if (M.getTargetTriple().isOSLinux())
    for (CallBase *Call : freshCallsOf(M, "qsort_r", 5))
      protectSort(*Call, Sources);
  for (CallBase *Call : freshCallsOf(M, "__cxa_allocate_exception", 1))
    protectThrownObject(*Call);
}

} // namespace stillpoint
