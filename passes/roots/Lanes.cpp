#include "roots/Lanes.h"
#include "support/References.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

#include <map>

using namespace llvm;

namespace stillpoint {
namespace {

/// Member indices, and then a lane if they lead to a vector.
using LanePath = SmallVector<unsigned, 4>;

bool derives(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return isa<GetElementPtrInst>(V) ||
         (Call && Call->getIntrinsicID() == Intrinsic::ptrmask);
}

bool rearranges(const Value *V) {
  return isa<InsertValueInst, ExtractValueInst, InsertElementInst,
             ExtractElementInst, ShuffleVectorInst, PHINode, SelectInst,
             FreezeInst>(V);
}

bool isTransparent(const Value *V) {
  return holdsReferences(V->getType()) && (derives(V) || rearranges(V));
}

/// Each scalar is made where its whole is, and so is just as current.
class LaneResolver {
public:
  Value *resolve(Instruction &Extract) {
    Value *Scalar = compute(Extract, {});
    while (!Unfinished.empty()) {
      auto [Whole, Part, Path] = Unfinished.pop_back_val();
      for (auto [Incoming, From] :
           zip(Whole->incoming_values(), Whole->blocks()))
        Part->addIncoming(lane(Incoming, Path), From);
    }
    return Scalar;
  }

private:
  Value *lane(Value *V, ArrayRef<unsigned> Path) {
    if (!V->getType()->isAggregateType() && !V->getType()->isVectorTy())
      return V;
    WeakTrackingVH &Known = Lanes[{V, LanePath(Path)}];
    if (!Known)
      Known = isTransparent(V) ? compute(*cast<Instruction>(V), Path)
                               : extract(V, Path);
    return Known;
  }

  static Value *extract(Value *V, ArrayRef<unsigned> Path) {
    IRBuilder<> B(V->getContext());
    if (!isa<Constant>(V))
      B.SetInsertPoint(pointAfter(V));
    for (unsigned Index : Path)
      V = V->getType()->isVectorTy() ? B.CreateExtractElement(V, Index)
                                     : B.CreateExtractValue(V, Index);
    return isa<UndefValue>(V) ? Constant::getNullValue(V->getType()) : V;
  }

  static unsigned width(Value *Vector) {
    return cast<FixedVectorType>(Vector->getType())->getNumElements();
  }

  Value *compute(Instruction &I, ArrayRef<unsigned> Path) {
    IRBuilder<> B(&I);
    Type *Reference = referenceType(I.getContext());
    auto Operand = [&](unsigned N) { return lane(I.getOperand(N), Path); };
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      PHINode *Part = B.CreatePHI(Reference, Phi->getNumIncomingValues());
      Unfinished.emplace_back(Phi, Part, Path);
      return Part;
    }
    if (auto *Insert = dyn_cast<InsertValueInst>(&I))
      return Path.take_front(Insert->getNumIndices()) == Insert->getIndices()
                 ? lane(I.getOperand(1),
                        Path.drop_front(Insert->getNumIndices()))
                 : Operand(0);
    if (auto *Extract = dyn_cast<ExtractValueInst>(&I)) {
      LanePath Whole(Extract->getIndices());
      append_range(Whole, Path);
      return lane(I.getOperand(0), Whole);
    }
    if (isa<InsertElementInst>(I))
      return choose(
          B, I.getOperand(2), Path.front(), [&] { return I.getOperand(1); },
          [&] { return Operand(0); });
    if (isa<ExtractElementInst>(I)) {
      Value *Chosen = Constant::getNullValue(Reference);
      for (unsigned Lane = 0; Lane < width(I.getOperand(0)); ++Lane)
        Chosen = choose(
            B, I.getOperand(1), Lane,
            [&] { return lane(I.getOperand(0), Lane); },
            [&] { return Chosen; });
      return Chosen;
    }
    if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
      int From = Shuffle->getMaskValue(Path.front());
      unsigned Width = width(I.getOperand(0));
      return From < 0 ? Constant::getNullValue(Reference)
                      : lane(I.getOperand(From / Width), From % Width);
    }
    if (isa<SelectInst>(I))
      return B.CreateSelect(Operand(0), Operand(1), Operand(2));
    if (auto *Offset = dyn_cast<GetElementPtrInst>(&I))
      return B.CreateGEP(Offset->getSourceElementType(), Operand(0),
                         map_to_vector(Offset->indices(), [&](Value *Index) {
                           return lane(Index, Path);
                         }));
    if (derives(&I))
      return B.CreateIntrinsic(Reference, Intrinsic::ptrmask,
                               {Operand(0), Operand(1)});
    return Operand(0);
  }

  static Value *choose(IRBuilder<> &B, Value *Index, unsigned Lane,
                       function_ref<Value *()> IfEqual,
                       function_ref<Value *()> Otherwise) {
    Value *IsEqual = B.CreateICmpEQ(B.CreateZExtOrTrunc(Index, B.getInt64Ty()),
                                    B.getInt64(Lane));
    if (auto *Known = dyn_cast<Constant>(IsEqual))
      return Known->isOneValue() ? IfEqual() : Otherwise();
    return B.CreateSelect(IsEqual, IfEqual(), Otherwise());
  }

  std::map<std::pair<Value *, LanePath>, WeakTrackingVH> Lanes;
  SmallVector<std::tuple<PHINode *, PHINode *, LanePath>> Unfinished;
};

} // namespace

void resolveLanes(Function &F) {
  SmallVector<Value *> Parts;
  for (Instruction &I : instructions(F))
    if (holdsReferences(I.getType()) && rearranges(&I) &&
        !isa<PHINode, SelectInst>(I))
      Parts.emplace_back(&I);
  LaneResolver Resolver;
  for (Value *Part : Parts)
    if (isReference(Part) && isa<ExtractValueInst, ExtractElementInst>(Part) &&
        isTransparent(cast<User>(Part)->getOperand(0)))
      if (Value *Scalar = Resolver.resolve(*cast<Instruction>(Part));
          Scalar != Part)
        Part->replaceAllUsesWith(Scalar);
  SmallVector<WeakTrackingVH> Unused(Parts.begin(), Parts.end());
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

} // namespace stillpoint
