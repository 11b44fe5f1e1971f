#include "support/Markers.h"
#include "support/Calls.h"
#include "support/Marks.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stillpoint {

static constexpr StringLiteral HiddenPrefix = "stillpoint.hidden.";
static constexpr StringLiteral AmbiguityMarker = "ambiguous";
static constexpr StringLiteral OrderingMarker = "order";
static constexpr StringLiteral SettlementMarker = "settle";
static constexpr StringLiteral WordMarker = "word";
static constexpr StringLiteral ReferenceMarker = "reference";

static Function *declareMarker(Module &M, const Twine &Name, FunctionType *Type,
                               MemoryEffects Effects) {
  auto *F = cast<Function>(M.getOrInsertFunction(Name.str(), Type).getCallee());
  F->addFnAttr(attribute::Leaf);
  F->setDoesNotThrow();
  F->setWillReturn();
  F->setNoSync();
  F->setMemoryEffects(Effects);
  return F;
}

/// Markers of one kind may differ in the address space of their first argument.
static CallInst *createMarker(IRBuilderBase &B, StringRef Kind, Type *Result,
                              ArrayRef<Value *> Arguments,
                              MemoryEffects Effects) {
  const auto *First = dyn_cast<PointerType>(Arguments.front()->getType());
  Function *F = declareMarker(
      *B.GetInsertBlock()->getModule(),
      "stillpoint." + Kind + ".p" + Twine(First ? First->getAddressSpace() : 0),
      FunctionType::get(Result,
                        map_to_vector(Arguments, std::mem_fn(&Value::getType)),
                        false),
      Effects);
  F->addFnAttr(attribute::Marker, Kind);
  return B.CreateCall(F, Arguments);
}

static StringRef kindOfMarker(const Value *V) {
  const auto *Call = dyn_cast<CallInst>(V);
  return Call ? Call->getFnAttr(attribute::Marker).getValueAsString() : "";
}

bool isMarker(const Value *V) {
  return isHiddenWrite(V) || !kindOfMarker(V).empty();
}

void markOrdering(ICmpInst &Order) {
  IRBuilder<> B(&Order);
  createMarker(B, OrderingMarker, B.getVoidTy(),
               {Order.getOperand(0), Order.getOperand(1)},
               MemoryEffects::inaccessibleMemOnly());
}

bool isOrdering(const Value *V) { return kindOfMarker(V) == OrderingMarker; }

void markSettlement(Instruction &Write, Value *Address) {
  IRBuilder<> B(Write.getNextNode());
  CallInst *Marker =
      createMarker(B, SettlementMarker, B.getVoidTy(), Address,
                   MemoryEffects::inaccessibleMemOnly() |
                       MemoryEffects::argMemOnly(ModRefInfo::Ref));
  Marker->addParamAttr(
      0, Attribute::getWithCaptureInfo(B.getContext(), CaptureInfo::none()));
}

bool isSettlement(const Value *V) {
  return kindOfMarker(V) == SettlementMarker;
}

Value *createWordOfReference(IRBuilderBase &B, Value *Reference) {
  if (isa<Constant>(Reference))
    return B.CreatePtrToInt(Reference, B.getInt64Ty());
  CallInst *Word = createMarker(B, WordMarker, B.getInt64Ty(), Reference,
                                MemoryEffects::none());
  Word->getCalledFunction()->setSpeculatable();
  return Word;
}

bool isWordOfReference(const Value *V) { return kindOfMarker(V) == WordMarker; }

Value *createReferenceOfWord(IRBuilderBase &B, Value *Word) {
  CallInst *Reference =
      createMarker(B, ReferenceMarker, B.getPtrTy(ReferenceAddressSpace), Word,
                   MemoryEffects::none());
  Reference->getCalledFunction()->setSpeculatable();
  return Reference;
}

bool isReferenceOfWord(const Value *V) {
  return kindOfMarker(V) == ReferenceMarker;
}

bool isHiddenWrite(const Value *V) {
  const auto *Call = dyn_cast<CallInst>(V);
  return Call && Call->hasFnAttr(attribute::Hides);
}

void hideWrite(MemIntrinsic &Write) {
  Function *Hidden =
      declareMarker(*Write.getModule(), HiddenPrefix + calleeName(&Write),
                    Write.getFunctionType(), MemoryEffects::argMemOnly());
  Hidden->addFnAttr(attribute::Hides, calleeName(&Write));
  for (Argument &A : Hidden->args())
    if (A.getType()->isPointerTy()) {
      A.addAttr(Attribute::getWithCaptureInfo(Write.getContext(),
                                              CaptureInfo::none()));
      A.addAttr(A.getArgNo() == 0 ? Attribute::WriteOnly : Attribute::ReadOnly);
    }
  Write.setCalledFunction(Hidden);
}

MemIntrinsic &revealWrite(CallInst &Hidden) {
  constexpr unsigned IsVolatile = 3;
  // Two calls may have been merged into one.
  if (!isa<Constant>(Hidden.getArgOperand(IsVolatile)))
    Hidden.setArgOperand(IsVolatile, ConstantInt::getTrue(Hidden.getContext()));
  Hidden.setCalledFunction(Hidden.getModule()->getOrInsertFunction(
      Hidden.getFnAttr(attribute::Hides).getValueAsString(),
      Hidden.getFunctionType()));
  return cast<MemIntrinsic>(Hidden);
}

void markAmbiguous(AllocaInst &Variable, Constant *Layout) {
  BasicBlock *Block = Variable.getParent();
  auto After = std::next(Variable.getIterator());
  while (isa<AllocaInst>(After))
    ++After;
  IRBuilder<> B(Block, After);
  createMarker(
      B, AmbiguityMarker, B.getVoidTy(),
      {&Variable, Layout ? Layout : ConstantPointerNull::get(B.getPtrTy())},
      MemoryEffects::inaccessibleMemOnly());
}

void keepWordsPinned(AllocaInst &Variable, Instruction &Access) {
  if (none_of(Variable.users(), isAmbiguityMarker))
    markAmbiguous(Variable, nullptr);
  // Or LLVM would carry the words in registers, where they pin nothing.
  auto *Store = dyn_cast<StoreInst>(&Access);
  if (Store)
    Store->setVolatile(true);
  if (auto *Load =
          dyn_cast<LoadInst>(Store ? Store->getValueOperand() : &Access))
    Load->setVolatile(true);
}

bool isAmbiguityMarker(const Value *V) {
  return kindOfMarker(V) == AmbiguityMarker;
}

} // namespace stillpoint
