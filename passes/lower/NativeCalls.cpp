// Sends each call that may leave managed code through a thunk, which pins the
// arguments, saves the registers where the walker finds them, and tells the
// runtime; see contract.h. A callee that may be either is first tested for the
// marker of a managed function.

#include "analysis/Exposure.h"
#include "analysis/Places.h"
#include "lower/Glue.h"
#include "lower/ManagedMarker.h"
#include "support/Calls.h"
#include "support/Passes.h"
#include "support/References.h"

#include <map>

#include "llvm/ADT/Statistic.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-native-calls"

ALWAYS_ENABLED_STATISTIC(NumNativeCalls, "Calls that may leave managed code");

namespace stillpoint {
namespace {

/// What native code may do with its arguments. Each mask has a bit for each
/// argument, and the last bit stands for the later ones too.
struct Loan {
  uint32_t Kept = 0;
  uint32_t Written = 0;

  static uint32_t bitOf(size_t Index) {
    return uint32_t{1} << std::min<size_t>(Index, 31);
  }

  static Loan of(CallBase &Call) {
    Loan Terms;
    for (auto [Index, Argument] : enumerate(Call.args())) {
      if (!Argument->getType()->isPointerTy() &&
          !holdsReferences(Argument->getType()))
        continue;
      const bool IsPointer = Argument->getType()->isPointerTy();
      // The references in a struct that is passed by value are pinned in its
      // place.
      const bool IsWhole = IsPointer && !Call.isByValArgument(Index);
      if (!IsWhole ||
          (!isOutsideHeap(Argument) && mayBeKeptByCallee(Call, Index)))
        Terms.Kept |= bitOf(Index);
      if (!IsWhole ||
          (mayBeWrittenByCallee(Call, Index) && mayLeadToReferences(Argument)))
        Terms.Written |= bitOf(Index);
    }
    return Terms;
  }

  auto operator<=>(const Loan &) const = default;

private:
  static bool mayLeadToReferences(Value *Pointer) {
    Value *Object = objectOf(Pointer);
    if (auto *Variable = dyn_cast<AllocaInst>(Object))
      return holdsReferences(Variable->getAllocatedType());
    auto *Global = dyn_cast<GlobalVariable>(Object);
    return Global ? !Global->isConstant() : !isa<Constant>(Object);
  }
};

struct Crossing {
  Signature Theirs;
  /// Null if it arrives in the thread's `callee`.
  Constant *Callee;
  CallKind Kind;
  /// The thunk's.
  Signature Ours;
  Loan Terms;
};

/// The epilogue of a convention that keeps more would overwrite the target.
bool leavesRegisterForJump(CallingConv::ID Convention) {
  return is_contained({CallingConv::C, CallingConv::Fast, CallingConv::Swift,
                       CallingConv::PreserveNone, CallingConv::Win64,
                       CallingConv::X86_64_SysV},
                      Convention);
}

/// AArch64 never jumps to a symbol that may be missing, nor with an inreg
/// argument, nor with a scalable one that it passes by address.
bool isSureToJump(const CallInst &Call) {
  const auto *Symbol = dyn_cast<GlobalValue>(Call.getCalledOperand());
  return !(Symbol && Symbol->hasExternalWeakLinkage()) &&
         isReturnedInRegisters(Call.getType(), *Call.getModule()) &&
         !Call.getAttributes().hasAttrSomewhere(Attribute::InReg) &&
         none_of(Call.getFunctionType()->params(),
                 [](Type *T) { return T->isScalableTy(); });
}

class NativeCallWrapper {
public:
  explicit NativeCallWrapper(Module &M) : M(M) {}

  void wrap(CallBase &Call, CallKind Kind) {
    if (Call.isMustTailCall() && needsThunk(Call)) {
      refuse(Call, "a musttail call with variadic or byval arguments cannot "
                   "reach native code; mark it \"stillpoint-managed\"");
      return;
    }
    if (is_contained({CallingConv::GHC, CallingConv::HiPE},
                     Call.getCallingConv())) {
      refuse(Call,
             describe(Call) +
                 " may reach native code, but its convention leaves no frame "
                 "pointer for the transition; declare the callee gc "
                 "\"stillpoint\", or mark the call \"stillpoint-managed\"");
      return;
    }
    if (Call.hasOperandBundlesOtherThan(LLVMContext::OB_kcfi)) {
      refuse(Call, describe(Call) +
                       " may reach native code, but a transition cannot "
                       "pass on its operand bundle; make the call from "
                       "a function that is not managed");
      return;
    }
    ++NumNativeCalls;
    if (Kind == CallKind::Unknown && needsThunk(Call))
      Kind = CallKind::Native;
    SmallVector<Value *> Arguments(Call.args());
    Signature Theirs = Signature::of(Call);
    Crossing C{Theirs, dyn_cast<GlobalValue>(Call.getCalledOperand()), Kind,
               Theirs.fixed(map_to_vector(
                   Arguments, [](Value *V) { return V->getType(); })),
               Kind == CallKind::Native || Kind == CallKind::Unknown
                   ? Loan::of(Call)
                   : Loan()};
    Function *&Wrapper =
        Wrappers[{Theirs.key(), C.Ours.Type, C.Callee, Kind, C.Terms}];
    if (!Wrapper) {
      Wrapper = buildThunk(C);
      if (Kind == CallKind::Unknown)
        Wrapper = buildDispatcher(C, *Wrapper);
    }

    if (!C.Callee)
      RuntimeBuilder(&Call).storeThread(ThreadField::Callee,
                                        Call.getCalledOperand());
    bool MayJump = !Call.hasByValArgument();
    CallBase *New = replaceCall(Call, Wrapper, Arguments);
    New->setAttributes(C.Ours.Attributes);
    if (auto *Plain = dyn_cast<CallInst>(New); Plain && !MayJump)
      Plain->setTailCall(false);
  }

private:
  /// It goes wherever the linker sends a callee that nothing else can name.
  static void place(GlueBuilder &B, const Crossing &C) {
    if (auto *Callee = dyn_cast_or_null<Function>(C.Callee);
        Callee && Callee->hasLocalLinkage())
      B.function()->setComdat(Callee->getComdat());
  }

  static std::string nameOf(const Crossing &C, StringRef Role) {
    return ((C.Callee ? GlobalValue::dropLLVMManglingEscape(C.Callee->getName())
                      : "indirect") +
            "." + Role)
        .str();
  }

  static Value *calleeOf(GlueBuilder &B, const Crossing &C) {
    return C.Callee ? static_cast<Value *>(C.Callee)
                    : B.loadThread(ThreadField::Callee, B.getPtrTy());
  }

  /// Fills in \p ByPin with a bit for each pin, as a StillTransition has them.
  static SmallVector<Value *> pinsOf(GlueBuilder &B, const Crossing &C,
                                     Loan &ByPin) {
    SmallVector<Value *> Pins;
    for (Argument &A : B.function()->args()) {
      const size_t First = Pins.size();
      if (Type *Copied = C.Theirs.Attributes.getParamByValType(A.getArgNo()))
        append_range(Pins, loadReferences(&A, Copied, B.GetInsertPoint()));
      else if (isRawPointer(&A))
        Pins.push_back(&A);
      else
        append_range(Pins, extractReferences(&A, B.GetInsertPoint()));
      for (size_t Pin = First; Pin < Pins.size(); ++Pin) {
        if (C.Terms.Kept & Loan::bitOf(A.getArgNo()))
          ByPin.Kept |= Loan::bitOf(Pin);
        if (C.Terms.Written & Loan::bitOf(A.getArgNo()))
          ByPin.Written |= Loan::bitOf(Pin);
      }
    }
    return Pins;
  }

  Function *buildThunk(const Crossing &C) {
    GlueBuilder B(M, C.Ours, nameOf(C, "native"));
    place(B, C);
    B.function()->addFnAttr("frame-pointer", "all");
    Instruction *SavesRegisters =
        B.CreateIntrinsic(Intrinsic::eh_unwind_init, {});
    B.SetInsertPoint(SavesRegisters);
    Value *Callee = calleeOf(B, C);
    Loan ByPin;
    SmallVector<Value *> Pins = pinsOf(B, C, ByPin);
    AllocaInst *Transition = createSlot(
        *B.function(),
        ArrayType::get(B.getInt64Ty(),
                       (sizeof(StillTransition) / WordBytes) + Pins.size()),
        "transition");
    B.CreateStore(B.getInt32(ByPin.Kept),
                  B.offset(Transition, offsetof(StillTransition, kept_mask)));
    B.CreateStore(
        B.getInt32(ByPin.Written),
        B.offset(Transition, offsetof(StillTransition, written_mask)));
    B.CreateStore(B.getInt64(Pins.size()),
                  B.offset(Transition, offsetof(StillTransition, pin_count)));
    for (auto [Index, Pin] : enumerate(Pins))
      B.CreateStore(Pin, B.offset(Transition, sizeof(StillTransition) +
                                                  (Index * WordBytes)));

    B.SetInsertPoint(SavesRegisters->getParent());
    StillCallKind Kind = STILL_CALL_NATIVE;
    if (C.Kind == CallKind::Runtime)
      Kind = STILL_CALL_RUNTIME;
    else if (C.Kind == CallKind::Cooperative)
      Kind = STILL_CALL_COOPERATIVE;
    Value *Frame = readRegister(B, B.target().framePointer());
    B.callDirectly(RuntimeFunction::still_enter_native,
                   {Transition, Frame, B.getInt32(Kind)});
    B.forwardAndReturn(C.Theirs, Callee, [&](Value *) {
      B.callDirectly(RuntimeFunction::still_leave_native, Transition);
    });
    return B.function();
  }

  Function *buildDispatcher(const Crossing &C, Function &Thunk) {
    GlueBuilder B(M, C.Ours, nameOf(C, "dispatch"));
    place(B, C);
    auto Block = [&](StringRef Name) {
      return BasicBlock::Create(M.getContext(), Name, B.function());
    };

    BasicBlock *Managed = Block("managed");
    BasicBlock *Native = Block("native");
    Value *Callee = calleeOf(B, C);
    branchOnManagedMarker(B, Callee, Managed, Native);
    for (auto [From, To] : {std::pair<BasicBlock *, Value *>(Managed, Callee),
                            {Native, &Thunk}}) {
      B.SetInsertPoint(From);
      CallInst *Jump = returnCallOf(B, C.Ours, To, B.arguments());
      if (leavesRegisterForJump(C.Ours.Convention))
        Jump->setTailCallKind(isSureToJump(*Jump) ? CallInst::TCK_MustTail
                                                  : CallInst::TCK_Tail);
      Jump->addFnAttr(Attribute::NoBuiltin);
    }
    return B.function();
  }

  Module &M;
  std::map<std::tuple<Signature::Key, Type *, Constant *, CallKind, Loan>,
           Function *>
      Wrappers;
};

} // namespace

bool WrapNativeCallsPass::transform(Module &M, ModuleAnalysisManager &) {
  NativeCallWrapper Wrapper(M);
  bool Changed = false;
  for (Function *F : pendingFunctions(M))
    if (!F->hasFnAttribute(attribute::Glue))
      for (CallBase *Call : callsIn(*F))
        if (CallKind Kind = classifyCall(*Call);
            Kind != CallKind::Leaf && Kind != CallKind::Managed) {
          Wrapper.wrap(*Call, Kind);
          Changed = true;
        }
  return Changed;
}

} // namespace stillpoint

#undef DEBUG_TYPE
