// Finds the variables and values whose types do not admit to the references in
// them, such as unions and byte buffers, and has their words pin. A function
// that only passes one on shows no sign of that, so this looks at them all.

#include "analysis/Places.h"
#include "foreign/Origins.h"
#include "support/Calls.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/Settings.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace stillpoint {

/// True of a load or store that only passes whole words on.
static bool carriesWords(Instruction &I) {
  Type *T = isa<LoadInst, StoreInst>(I) ? accessedType(I) : nullptr;
  if (!T || holdsReferences(T) ||
      !(T->isAggregateType() || T->isIntegerTy(64) || T->isIntegerTy(128)))
    return false;
  if (isa<StoreInst>(I))
    return isa<Argument, CallBase, LoadInst, ExtractValueInst, PHINode,
               SelectInst>(writtenValue(I));
  return any_of(I.users(),
                IsaPred<StoreInst, CallBase, ReturnInst, InsertValueInst>);
}

/// Where the sizes differ, Clang goes through a variable of the integers' type.
static bool holdsOrCopiesUnion(AllocaInst &Variable) {
  auto HoldsUnion = [&](Value *Pointer) {
    auto *Other = dyn_cast<AllocaInst>(Pointer);
    return Other &&
           containsUnion(Other->getAllocatedType(), Other->getDataLayout());
  };
  return HoldsUnion(&Variable) || any_of(Variable.users(), [&](User *U) {
           return isa<MemTransferInst>(U) &&
                  any_of(U->operand_values(), HoldsUnion);
         });
}

/// Clang passes a small union as integers, and says nothing of its members: it
/// may be another file that puts a reference there. An access that the
/// programmer wrote has a type-based alias tag.
static void pinPassedUnions(Function &F) {
  if (!F.hasFnAttribute(attribute::FromC) || F.isPresplitCoroutine() ||
      none_of(instructions(F), isSafepoint))
    return;
  SmallPtrSet<Value *, 8> Variables;
  for (Instruction &I : instructions(F))
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && holdsOrCopiesUnion(*Variable))
      Variables.insert(Variable);
  if (Variables.empty())
    return;
  for (Instruction &I : instructions(F))
    if (carriesWords(I) && !I.hasMetadata(LLVMContext::MD_tbaa))
      if (Value *Object = objectOf(accessedAddress(I));
          Variables.contains(Object))
        keepWordsPinned(*cast<AllocaInst>(Object), I);
}

namespace {

class UntypedReferenceFinder {
public:
  explicit UntypedReferenceFinder(Module &M)
      : M(M), DL(M.getDataLayout()), Fresh(freshFunctions(M)) {}

  bool run() {
    for (Function *F : Fresh)
      for (Instruction &I : instructions(*F))
        gatherEvidence(I);
    for (GlobalVariable &Global : M.globals())
      if (Global.hasMetadata(metadata::Layout))
        noteLoose(Global.getValueType());
    for (Origin From : Origins(M).of(Targets))
      if (auto *Variable = dyn_cast<AllocaInst>(From.Object);
          Variable && !holdsReferences(Variable->getAllocatedType())) {
        setMark(*Variable, metadata::Ambiguous);
        noteLoose(Variable->getAllocatedType());
      }
    if (!Loose.empty())
      for (Function *F : Fresh)
        pinLooseValues(*F);
    for (Function *F : Fresh)
      pinPassedUnions(*F);
    return !Fresh.empty();
  }

private:
  void noteLoose(Type *T) {
    while (T->isArrayTy())
      T = T->getArrayElementType();
    if (T->isStructTy() && (containsUnion(T, DL) || hasUntypedRoom(T, DL)))
      Loose.insert(T);
  }

  bool isLoose(Type *T) {
    if (!T->isAggregateType())
      return false;
    if (auto Known = HasLoose.find(T); Known != HasLoose.end())
      return Known->second;
    bool Result = Loose.contains(T) || any_of(T->subtypes(), [&](Type *Member) {
                    return isLoose(Member);
                  });
    return HasLoose[T] = Result;
  }

  void gatherEvidence(Instruction &I) {
    if (isAmbiguityMarker(&I))
      if (auto *Variable = dyn_cast<AllocaInst>(I.getOperand(0)))
        noteLoose(Variable->getAllocatedType());
    if (auto *Call = dyn_cast<CallBase>(&I))
      return noteCall(*Call);
    if (!accessedType(I) || !holdsReferences(accessedType(I)))
      return;
    Value *Address = accessedAddress(I);
    noteAccess(Address);
    auto *Variable = dyn_cast<AllocaInst>(Address);
    if (isRawPointer(Address) &&
        !(Variable && holdsReferences(Variable->getAllocatedType())))
      Targets.push_back(Address);
  }

  /// Looks for a step towards a reference whose type has none.
  void noteAccess(Value *Address) {
    while (auto *Step = dyn_cast<GEPOperator>(Address)) {
      Type *Member = Step->getResultElementType();
      Type *Whole = Step->getSourceElementType();
      if (holdsReferences(Member))
        return;

      if (isUnion(Member) || (Whole->isStructTy() && Member->isArrayTy()))
        return noteLoose(isUnion(Member) ? Member : Whole);
      Address = Step->getPointerOperand();
    }
  }

  /// A callee that is out of sight may use the room that it is given.
  void noteCall(CallBase &Call) {
    const Function *Callee = Call.getCalledFunction();
    // A guess would get a coroutine refused.
    if ((Callee && !Callee->isDeclaration()) ||
        Call.getFunction()->isPresplitCoroutine())
      return;
    for (Value *Argument : Call.args()) {
      auto *Variable = isRawPointer(Argument)
                           ? dyn_cast<AllocaInst>(objectOf(Argument))
                           : nullptr;
      if (!Variable || Variable->getAlign() < WordBytes ||
          holdsReferences(Variable->getAllocatedType()) ||
          !hasUntypedRoom(Variable->getAllocatedType(), DL))
        continue;
      CallKind Kind = classifyCall(Call);
      if (Kind == CallKind::Managed ||
          (Kind == CallKind::Unknown &&
           (!Callee || holdsReferences(Call.getFunctionType()))))
        setMark(*Variable, metadata::Ambiguous);
    }
  }

  void pinLooseValues(Function &F) {
    SmallVector<Value *> Values;
    for (Argument &A : F.args())
      if (isLoose(A.getType()))
        Values.push_back(&A);
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (isLoose(I.getType()) && !I.use_empty() &&
          !(Call && isInTailPosition(*Call)))
        Values.push_back(&I);
      if (!carriesWords(I))
        continue;
      auto *Variable = dyn_cast<AllocaInst>(objectOf(accessedAddress(I)));
      if (Variable && isLoose(Variable->getAllocatedType()))
        keepWordsPinned(*Variable, I);
    }
    // A coroutine's frame has no ambiguous words.
    if (Values.empty() || F.isPresplitCoroutine())
      return;
    isolateInvokeResults(F);
    for (Value *V : Values) {
      AllocaInst *Slot = createSlot(F, V->getType(), "pin");
      keepWordsPinned(*Slot, *new StoreInst(V, Slot, pointAfter(V)));
    }
  }

  Module &M;
  const DataLayout &DL;
  SmallVector<Function *> Fresh;
  /// The raw addresses at which references are read or written.
  SmallVector<Value *> Targets;
  /// The struct types that have references where they declare none.
  SmallPtrSet<Type *, 8> Loose;

  DenseMap<Type *, bool> HasLoose;
};

} // namespace

bool PinUntypedPass::transform(Module &M, ModuleAnalysisManager &) {
  // Our collector and Boehm's take every such word of a frame for ambiguous.
  return Settings::of(M).isTablesOnly() && UntypedReferenceFinder(M).run();
}

} // namespace stillpoint
