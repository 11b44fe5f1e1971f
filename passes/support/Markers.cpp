#include "support/Markers.h"
#include "support/Calls.h"
#include "support/Marks.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stillpoint {

static constexpr StringLiteral HiddenPrefix = "stillpoint.hidden.";
static constexpr StringLiteral AmbiguityMarker = "stillpoint.ambiguous";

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
  PointerType *Pointer = B.getPtrTy();
  B.CreateCall(
      declareMarker(*Block->getModule(), AmbiguityMarker,
                    FunctionType::get(B.getVoidTy(), {Pointer, Pointer}, false),
                    MemoryEffects::inaccessibleMemOnly()),
      {&Variable, Layout ? Layout : ConstantPointerNull::get(Pointer)});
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
  return calleeName(V) == AmbiguityMarker;
}

} // namespace stillpoint
