// The rules for addresses in integers and raw pointers; see
// docs/other-collectors.md.
// They are judged on the input as written. What optimisation and polls later
// make of accepted input is put right by lower/Addresses.cpp.

#include "analysis/AddressFlow.h"
#include "analysis/Liveness.h"
#include "analysis/Places.h"
#include "foreign/Checks.h"
#include "foreign/Origins.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Diagnostics.h"
#include "support/RuntimeFunctions.h"
#include "support/Settings.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stillpoint {

static bool comparesWithZero(const User &U) {
  const auto *Compare = dyn_cast<ICmpInst>(&U);
  return Compare && Compare->isEquality() && match(U.getOperand(1), m_Zero());
}

/// True if \p I sees only bits that a move keeps.
static bool readsOnlyTag(const Instruction &I) {
  constexpr uint64_t Alignment = 16;
  uint64_t N = 0;
  if (match(&I, m_c_And(m_Value(), m_ConstantInt(N))))
    return (N & AddressBits & -Alignment) == 0;
  if (match(&I, m_Shr(m_Value(), m_ConstantInt(N))))
    return N >= static_cast<uint64_t>(bit_width(AddressBits));
  if (match(&I, m_IRem(m_Value(), m_ConstantInt(N))))
    return N != 0 && Alignment % N == 0;
  if (isa<TruncInst>(I) &&
      I.getType()->getScalarSizeInBits() <= Log2_64(Alignment))
    return true;
  // Such as the tags of two operands, tested at once.
  return (isa<TruncInst>(I) || I.isBitwiseLogicOp()) &&
         all_of(I.users(), [&](const User *U) {
           return readsOnlyTag(*cast<Instruction>(U)) ||
                  (!isa<TruncInst>(I) && comparesWithZero(*U));
         });
}

static bool untags(const Instruction &I) {
  constexpr uint64_t MaxTagBits = 3;
  uint64_t N = 0;
  if (isa<TruncInst>(I))
    return all_of(I.users(),
                  [](const User *U) { return untags(*cast<Instruction>(U)); });
  return (match(&I, m_AShr(m_Value(), m_ConstantInt(N))) && N <= MaxTagBits) ||
         match(&I, m_LShr(m_Value(), m_One())) ||
         match(&I, m_SDiv(m_Value(), m_SpecificInt(2)));
}

static bool testsLowBit(const User *Test) {
  return match(Test, m_c_And(m_Value(), m_One())) ||
         Test->getType()->isIntegerTy(1) != isa<CmpInst>(Test) ||
         (match(Test, m_And(m_PtrToInt(m_Value()), m_PtrToInt(m_Value()))) &&
          any_of(Test->users(), testsLowBit));
}

/// True if \p Pointer goes to a global, perhaps by way of a variable.
static bool reachesGlobal(Value &Pointer, bool IsDirect = false) {
  return any_of(Pointer.users(), [&](User *U) {
    auto *Store = dyn_cast<StoreInst>(U);
    if (!Store || Store->getValueOperand() != &Pointer)
      return false;
    Value *Target = objectOf(Store->getPointerOperand());
    return isa<GlobalVariable>(Target) ||
           (!IsDirect && isa<AllocaInst>(Target) &&
            any_of(Target->users(), [](User *Reader) {
              return isa<LoadInst>(Reader) && isRawPointer(Reader) &&
                     reachesGlobal(*Reader, /*IsDirect=*/true);
            }));
  });
}

/// True if \p U is an argument that is used after its call has returned.
static bool keepsPointer(const Use &U) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  // A function with no branch or call can only have stored it for later.
  if (Callee && !Callee->isDeclaration())
    return isRawPointer(U) && Callee->size() == 1 &&
           U.getOperandNo() < Callee->arg_size() &&
           reachesGlobal(*Callee->getArg(U.getOperandNo())) &&
           all_of(callsIn(*Callee), IsaPred<IntrinsicInst>);
  static constexpr std::pair<StringRef, unsigned> Keepers[] = {
      {"_Unwind_RaiseException", 0},
      {"__cxa_atexit", 1},
      {"fmemopen", 0},
      {"on_exit", 1},
      {"pthread_setspecific", 1},
      {"putenv", 0},
      {"setbuf", 1},
      {"setvbuf", 1},
      {"tss_set", 1}};
  return is_contained(Keepers,
                      std::pair(calleeName(U.getUser()), U.getOperandNo()));
}

/// True if all that \p Reference may point into comes from still_alloc_fixed.
static bool isFixed(Value &Reference, Origins *Sources) {
  if (!Sources || !Reference.getType()->isPointerTy())
    return false;
  bool MayBeMore = false;
  return all_of(Sources->of(&Reference, &MayBeMore),
                [](Origin From) {
                  return calls(From.Object, RuntimeFunction::still_alloc_fixed);
                }) &&
         !MayBeMore;
}

static void refuseKept(Use &U, const Twine &What) {
  auto &Call = *cast<Instruction>(U.getUser());
  refuse(Call, describe(Call) + " keeps " + What +
                   " where the collector cannot update it; pass the result of "
                   "still_pin");
}

namespace {

class AddressChecker {
public:
  AddressChecker(Function &F, const QuietFunctions &Quiet,
                 const AddressFlow &Flow, Origins *Sources)
      : Flow(Flow), Sources(Sources), Budget(livenessBudget(F)),
        Encoding(Settings::of(*F.getParent()).Encoding),
        Live(F, [&](const Instruction &I) {
          return Quiet.mayCollect(I) || isSuspension(I);
        }) {}

  void run() {
    for (Instruction *V : Flow.values()) {
      Address A = Flow.of(V);
      if (!A.IsCertain || A.Weight != 1 ||
          isFixed(*A.Origin->getOperand(0), Sources) ||
          (!V->getType()->isPtrOrPtrVectorTy() && mayBeImmediate(*A.Origin)))
        continue;
      bool Crosses = Live.range(V, Budget).crossesAny();
      for (Use &U : V->uses())
        if (!checkEscape(U, A) ||
            !checkAge(U, A, Crosses ? siteBefore(U) : nullptr))
          return;
    }
  }

private:
  bool addsPointerTag(const User &U) const {
    constexpr unsigned TagShift = 48;
    uint64_t Tag = 0;
    return Encoding.Kind == STILL_ENCODING_NAN_BOX &&
           match(&U, m_c_Or(m_Value(), m_ConstantInt(Tag))) &&
           Tag >> TagShift >= Encoding.A && Tag >> TagShift <= Encoding.B;
  }

  bool mayBeImmediate(const Instruction &Origin) const {
    if (!exposesAddress(Origin))
      return false;
    Value *Reference = Origin.getOperand(0);
    if (Allocation::match(objectOf(Reference)) ||
        any_of(Origin.users(),
               [&](const User *U) { return addsPointerTag(*U); }))
      return false;
    // Code that tests a tag has immediates, declared or not.
    return Encoding.hasImmediates() || isa<IntToPtrInst>(Reference) ||
           any_of(Reference->users(), [](const User *Cast) {
             return isa<PtrToIntInst>(Cast) &&
                    any_of(Cast->users(), testsLowBit);
           });
  }

  CallBase *siteBefore(const Use &U) const {
    LiveRange Range = Live.range(U, {&U}, Budget);
    return Range.Sites.empty() ? nullptr : Live.sites()[Range.Sites.front()];
  }

  bool checkEscape(Use &U, Address A) const {
    auto &I = *cast<Instruction>(U.getUser());
    if (isa<CmpInst, SwitchInst, IntToPtrInst, AddrSpaceCastInst>(I))
      return true;
    if (keepsPointer(U)) {
      refuseKept(U, "the raw pointer made by " + describe(*A.Origin));
      return false;
    }
    if (U->getType()->isPtrOrPtrVectorTy()) {
      bool IsStored = writtenValue(I) == U.get() &&
                      !isa<AllocaInst>(objectOf(accessedAddress(I)));
      if (!IsStored && !isa<ReturnInst, InsertValueInst>(I))
        return true;
      refuse(I, "the raw pointer made by " + describe(*A.Origin) + " is " +
                    (IsStored ? "stored" : "passed on") +
                    " where the collector cannot update it; keep it as a "
                    "reference, or take its address with still_pin");
      return false;
    }
    bool IsDifference = I.getOpcode() == Instruction::Sub &&
                        Flow.of(I.getOperand(0)) && Flow.of(I.getOperand(1));
    if ((Flow.of(&I) && !isa<GetElementPtrInst>(I)) || IsDifference ||
        readsOnlyTag(I) || untags(I))
      return true;
    refuse(I, "the address taken by " + describe(*A.Origin) +
                  " escapes as a number, but its object may move; keep the "
                  "reference, use still_identity_hash for a hash, or declare "
                  "a value encoding if it is a tagged integer");
    return false;
  }

  bool checkAge(Use &U, Address A, CallBase *Site) {
    auto &I = *cast<Instruction>(U.getUser());
    if (!Site)
      Site = Outlived.lookup(U);
    if (!Site || !exposesAddress(*A.Origin))
      return true;
    if (Flow.of(&I))
      Outlived.try_emplace(&I, Site);
    bool IsUsed = (accessedType(I) && &accessedAddress(I) == &U) ||
                  (isa<IntToPtrInst>(I) && isReference(&I));
    if (!IsUsed && !isSuspension(*Site))
      return true;
    refuse(I, "the address taken by " + describe(*A.Origin) +
                  " is used after " + describe(*Site) +
                  ", which may move its object; keep the reference and cast it "
                  "afterwards, or use still_pin");
    return false;
  }

  const AddressFlow &Flow;
  Origins *Sources;
  size_t Budget;
  ValueEncoding Encoding;
  Liveness Live;
  /// For an address, a collection that came after its origin.
  DenseMap<Value *, CallBase *> Outlived;
};

} // namespace

void checkAddresses(Function &F, const QuietFunctions &Quiet,
                    Origins *Sources) {
  for (CallBase *Call : callsIn(F))
    for (Use &U : Call->args())
      if (isReference(U) && !isa<Constant>(U) && keepsPointer(U) &&
          !isOutsideHeap(U) && !isFixed(*U, Sources))
        refuseKept(U, "the reference " + describeValue(*U));
  AddressFlow Flow(F);
  if (!Flow.values().empty())
    AddressChecker(F, Quiet, Flow, Sources).run();
}

} // namespace stillpoint
