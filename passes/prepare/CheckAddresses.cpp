// The rules for addresses in integers and raw pointers; see docs/refusals.md.
// They are judged on the input as written. What optimisation and polls later
// make of accepted input is put right by lower/Addresses.cpp.

#include "prepare/Steps.h"
#include "roots/Liveness.h"
#include "roots/Scalarize.h"
#include "support/AddressFlow.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Diagnostics.h"
#include "support/Places.h"
#include "support/Settings.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stillpoint {

/// True if \p I sees only bits that a move keeps.
static bool readsOnlyTag(const Instruction &I) {
  constexpr uint64_t Alignment = 16;
  uint64_t N = 0;
  if (match(&I, m_c_And(m_Value(), m_ConstantInt(N))))
    return (N & AddressBits) == 0;
  if (match(&I, m_Shr(m_Value(), m_ConstantInt(N))))
    return N >= static_cast<uint64_t>(bit_width(AddressBits));
  if (match(&I, m_IRem(m_Value(), m_ConstantInt(N))))
    return N != 0 && Alignment % N == 0;
  return isa<TruncInst>(I) &&
         (I.getType()->getScalarSizeInBits() <= Log2_64(Alignment) ||
          all_of(I.users(), [](const User *U) {
            return readsOnlyTag(*cast<Instruction>(U));
          }));
}

static bool untags(const Instruction &I) {
  constexpr uint64_t MaxTagBits = 3;
  uint64_t N = 0;
  return (match(&I, m_AShr(m_Value(), m_ConstantInt(N))) && N <= MaxTagBits) ||
         match(&I, m_LShr(m_Value(), m_One()));
}

namespace {

class AddressChecker {
public:
  AddressChecker(Function &F, const QuietFunctions &Quiet,
                 const AddressFlow &Flow)
      : Flow(Flow), Budget(livenessBudget(F)),
        HasImmediates(Settings::of(*F.getParent()).Encoding.hasImmediates()),
        Live(F, [&](const Instruction &I) {
          return Quiet.mayCollect(I) || isSuspension(I);
        }) {}

  void run() {
    for (Instruction *V : Flow.values()) {
      Address A = Flow.of(V);
      if (!A.IsCertain || A.Weight != 1 ||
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
  bool mayBeImmediate(const Instruction &Origin) const {
    if (!exposesAddress(Origin))
      return false;
    Value *Reference = Origin.getOperand(0);
    if (Allocation::match(objectOf(Reference)))
      return false;
    // Code that tests a tag has immediates, declared or not.
    return HasImmediates || isa<IntToPtrInst>(Reference) ||
           any_of(Reference->users(), [](const User *Cast) {
             return isa<PtrToIntInst>(Cast) &&
                    any_of(Cast->users(), [](const User *Test) {
                      return match(Test, m_c_And(m_Value(), m_One())) ||
                             Test->getType()->isIntegerTy(1) !=
                                 isa<CmpInst>(Test);
                    });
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
  size_t Budget;
  bool HasImmediates;
  Liveness Live;
  /// For an address, a collection that came after its origin.
  DenseMap<Value *, CallBase *> Outlived;
};

} // namespace

void checkAddresses(Function &F, const QuietFunctions &Quiet) {
  AddressFlow Flow(F);
  if (!Flow.values().empty())
    AddressChecker(F, Quiet, Flow).run();
}

} // namespace stillpoint
