// Gives back their type to references that the input moves as integers, as
// Clang does in atomics and in small structs. This must precede optimisation,
// which loses the evidence: the declared types of the variables involved.

#include "clang/Recover.h"
#include "analysis/AddressFlow.h"
#include "analysis/Places.h"
#include "prepare/Copies.h"
#include "prepare/RoundTrips.h"
#include "support/Calls.h"
#include "support/Passes.h"
#include "support/Settings.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {

static bool movesWord(const Instruction &I) {
  Type *T = accessedType(I);
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  return T && T->isIntegerTy(64) &&
         (!Update || Update->getOperation() == AtomicRMWInst::Xchg);
}

static bool convertsReference(const Value *V) {
  if (const auto *Cast = dyn_cast<PtrToIntInst>(V))
    return isReference(Cast->getOperand(0));
  return isa<IntToPtrInst>(V) && isReference(V);
}

/// The word accesses that pass one value among them, one of which is known to
/// be of a reference.
static SmallVector<Instruction *> findDisguisedAccesses(Function &F) {
  EquivalenceClasses<Value *> Webs;
  SmallVector<Instruction *> Accesses;
  for (Instruction &I : instructions(F)) {
    if (movesWord(I))
      Accesses.push_back(&I);
    else if (!isa<ExtractValueInst>(I) ||
             !isa<AtomicCmpXchgInst>(I.getOperand(0)))
      continue;
    Webs.insert(&I);
    for (Use &U : I.operands())
      if (!U->getType()->isPointerTy() && !isa<Constant>(U))
        Webs.unionSets(&I, U);
  }
  SmallPtrSet<Value *, 8> Found;
  bool HasImmediates = Settings::of(*F.getParent()).Encoding.hasImmediates();
  for (Instruction *I : Accesses) {
    if (!HasImmediates && isa<LoadInst>(I) && !I->use_empty() &&
        isReference(accessedAddress(*I)) &&
        all_of(I->users(), convertsReference))
      Found.insert(Webs.getLeaderValue(I));
    auto Declared =
        declaredReferences(accessedAddress(*I), WordBytes, F.getDataLayout());
    if ((Declared && !Declared->empty() &&
         (I->isAtomic() || isa<AllocaInst>(objectOf(accessedAddress(*I))))) ||
        (I->isAtomic() && any_of(Webs.members(I), [](Value *Member) {
           return convertsReference(Member) ||
                  any_of(Member->users(), convertsReference);
         })))
      Found.insert(Webs.getLeaderValue(I));
  }
  // A web with arithmetic in it is a union's number, not a reference.
  for (Value *Leader : to_vector(Found))
    if (any_of(Webs.members(Leader), [](Value *Member) {
          auto *I = dyn_cast<Instruction>(Member);
          return !I || !(movesWord(*I) || convertsReference(I) ||
                         isa<ExtractValueInst>(I));
        }))
      Found.erase(Leader);
  erase_if(Accesses, [&](Instruction *I) {
    return !Found.contains(Webs.getLeaderValue(I));
  });
  return Accesses;
}

static void retypeResult(Instruction &I) {
  Type *Word = I.getType();
  SmallVector<Use *> Uses(make_pointer_range(I.uses()));
  I.mutateType(referenceType(I.getContext()));
  auto *Cast = new PtrToIntInst(&I, Word, "", pointAfter(&I));
  for (Use *U : Uses)
    U->set(Cast);
}

static void retypeAccess(Instruction &I) {
  Type *Reference = referenceType(I.getContext());
  IRBuilder<> B(&I);
  for (Use &U : I.operands())
    if (U->getType()->isIntegerTy())
      U = B.CreateIntToPtr(U, Reference);
  if (isa<LoadInst, AtomicRMWInst>(I))
    retypeResult(I);
  if (!isa<AtomicCmpXchgInst>(I))
    return;
  I.mutateType(StructType::get(Reference, B.getInt1Ty()));
  for (User *Part : to_vector(I.users()))
    if (Part->getType()->isIntegerTy(64))
      retypeResult(*cast<Instruction>(Part));
}

static void foldExtractions(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Extract = dyn_cast<ExtractValueInst>(&I);
        Extract && I.getType()->isIntegerTy(64))
      if (Value *Member =
              FindInsertedValue(I.getOperand(0), Extract->getIndices())) {
        I.replaceAllUsesWith(Member);
        I.eraseFromParent();
      }
}

/// Lets addresses be followed through the variables of unoptimised code.
static void promoteAddressVariables(Function &F) {
  std::optional<DominatorTree> Dominators;
  while (true) {
    SmallSetVector<AllocaInst *, 8> Variables;
    AddressFlow Flow(F);
    for (Instruction *Address : Flow.values())
      for (User *U : Address->users())
        if (auto *Store = dyn_cast<StoreInst>(U))
          if (auto *Variable = dyn_cast<AllocaInst>(Store->getPointerOperand());
              Variable && Variable->isStaticAlloca() &&
              isAllocaPromotable(Variable))
            Variables.insert(Variable);
    if (Variables.empty())
      return;
    if (!Dominators)
      Dominators.emplace(F);
    PromoteMemToReg(Variables.getArrayRef(), *Dominators);
  }
}

/// True of an offset from a reference that may be outside its object.
static bool mayStray(const Value *V) {
  const auto *Step = dyn_cast<GetElementPtrInst>(V);
  return Step && isReference(Step) && Step->hasIndices() &&
         !(Step->getSourceElementType()->isStructTy() &&
           Step->hasAllConstantIndices() &&
           cast<Constant>(Step->getOperand(1))->isNullValue());
}

/// In a variable such a pointer would have no base to move with.
static void promoteCursors(Function &F) {
  // Nor would a new object that is yet to be tagged be a reference there.
  bool NeedsTag = Settings::of(*F.getParent()).Encoding.leastTag() != 0;
  SmallSetVector<AllocaInst *, 8> Variables;
  SmallVector<Value *> Pending;
  for (Instruction &I : instructions(F))
    if (mayStray(&I) || (NeedsTag && isa<CallBase>(I) && isReference(&I)))
      Pending.push_back(&I);
  while (!Pending.empty()) {
    Value *Cursor = Pending.pop_back_val();
    for (User *U : Cursor->users()) {
      auto *Variable =
          isa<StoreInst>(U) ? dyn_cast<AllocaInst>(U->getOperand(1)) : nullptr;
      if (Variable && !Variables.contains(Variable) &&
          Variable->isStaticAlloca() && isAllocaPromotable(Variable)) {
        Variables.insert(Variable);
        copy_if(Variable->users(), std::back_inserter(Pending),
                IsaPred<LoadInst>);
      }
    }
  }
  if (Variables.empty())
    return;
  DominatorTree Dominators(F);
  PromoteMemToReg(Variables.getArrayRef(), Dominators);
}

static void recoverAccesses(Function &F) {
  recoverAtomics(F);
  splitAggregateAccesses(F);
  foldExtractions(F);
  for (Instruction *Access : findDisguisedAccesses(F))
    retypeAccess(*Access);
  // These round trips are Clang's: a programmer's go through variables.
  if (F.hasFnAttribute(attribute::FromC))
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isa<IntToPtrInst>(I) && isReference(&I) &&
          convertsReference(I.getOperand(0))) {
        I.replaceAllUsesWith(cast<User>(I.getOperand(0))->getOperand(0));
        I.eraseFromParent();
      }
  removeDeadCasts(F);
}

bool RecoverReferencesPass::transform(Module &M, ModuleAnalysisManager &) {
  if (none_of(M, isFresh))
    return false;
  auto IsFromC = [](const Function &F) {
    return isFresh(F) && F.hasFnAttribute(attribute::FromC);
  };
  if (any_of(M, IsFromC))
    restoreBuiltinDeclarations(M);
  for (Function &F : make_filter_range(M, IsFromC)) {
    isolateInvokeResults(F);
    for (CallBase *Call : callsIn(F))
      castToCalleeType(*Call);
  }
  recoverSignatures(M);
  for (Function *F : freshFunctions(M)) {
    recoverAccesses(*F);
    promoteAddressVariables(*F);
    // A longjmp may need a variable's latest value.
    if (!F->callsFunctionThatReturnsTwice())
      promoteCursors(*F);
  }
  return true;
}

} // namespace stillpoint
