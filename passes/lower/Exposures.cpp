// Exposes each object whose address leaves what the plugin tracks, just before
// it does; analysis/Exposure.h has the rule. Also notes whether the module's
// frames may hold addresses that no exposure accounts for.

#include "analysis/Exposure.h"
#include "analysis/Places.h"
#include "lower/HeapBuilder.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Library.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/Settings.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

#define DEBUG_TYPE "stillpoint-exposures"

ALWAYS_ENABLED_STATISTIC(NumExposures, "Places that expose an object");

namespace stillpoint {

/// One bit serves all the offsets that are known to be in its object.
static Value *exposedValue(const Exposure &Needed) {
  Value *V = Needed.Site->get();
  if (Needed.What == Exposure::OfCast)
    V = cast<Instruction>(V)->getOperand(0);
  return isReference(V) ? V->stripInBoundsOffsets([](const Value *) {}) : V;
}

/// Exposes what the words around a piece point to, if it may be of an address.
static void exposeAround(LoadInst &Piece) {
  HeapBuilder B(Piece.getNextNode());
  Value *MayMatter = B.mayHoldAddress(&Piece);
  if (!MayMatter)
    return;
  B.beginRarely(MayMatter, "piece");
  for (uint64_t At :
       HeapBuilder::offsetsInEachWord(Piece.getType(), Piece.getDataLayout())) {
    Value *Byte = B.offset(Piece.getPointerOperand(), At);
    // The whole word is on the same page. Its other bytes may be anybody's.
    Value *Word = B.CreateIntrinsic(Byte->getType(), Intrinsic::ptrmask,
                                    {Byte, B.getInt64(-WordBytes)});
    B.expose(B.CreateFreeze(B.CreateAlignedLoad(
        B.getInt64Ty(), Word, Align(WordBytes), /*isVolatile=*/true)));
  }
}

namespace {

class Exposer {
public:
  Exposer(Function &F, FunctionAnalysisManager &Analyses)
      : F(F), Analyses(Analyses) {}

  /// The analyses are good until the first test splits a block.
  void run(ArrayRef<Exposure> Needed) {
    for (const Exposure &Each : Needed)
      if (Each.What == Exposure::OfContents)
        planContents(Each);
      else if (Each.What != Exposure::OfPiece)
        plan(Each);
    for (const Exposure &Each : Needed)
      if (Each.What == Exposure::OfPiece)
        exposeAround(*cast<LoadInst>(Each.Cause));
    for (auto [V, Where] : Planned) {
      HeapBuilder B(Where);
      if (!holdsReferences(V->getType()))
        B.expose(V);
      for (Value *Reference : extractReferences(V, Where->getIterator()))
        B.expose(Reference);
    }
    NumExposures += Planned.size();
  }

private:
  void planContents(const Exposure &Needed) {
    Value *Variable = objectOf(Needed.Site->get());
    for (Value *Reference :
         loadReferences(Variable, typeOfKey(Variable, F.getDataLayout()),
                        Needed.Cause->getIterator()))
      add(Reference, Needed.Cause, Needed.Cause);
  }

  void plan(const Exposure &Needed) {
    Instruction *Where = pointOfUse(*Needed.Site);
    Value *V = exposedValue(Needed);
    // The object may have moved since the cast, but will not after this copy.
    if (Needed.What == Exposure::OfCast) {
      Instruction *&Copy = Copies[{Needed.Site->get(), Where}];
      if (!Copy) {
        Copy = cast<Instruction>(Needed.Site->get())->clone();
        Copy->insertBefore(Where->getIterator());
        setMark(*Copy, metadata::Exposed);
      }
      Needed.Site->set(Copy);
    }
    const DominatorTree &Dominators =
        Analyses.getResult<DominatorTreeAnalysis>(F);
    constexpr size_t MaxCompared = 16;
    SmallVector<Instruction *> &Earlier = Places[V];
    if (any_of(ArrayRef(Earlier).take_front(MaxCompared),
               [&](Instruction *Other) {
                 return Other == Where || Dominators.dominates(Other, Where);
               }))
      return;
    Earlier.push_back(Where);
    add(V, Where, Needed.Cause);
  }

  void add(Value *V, Instruction *Where, Instruction *Cause) {
    Planned.emplace_back(V, Where);
    Analyses.getResult<OptimizationRemarkEmitterAnalysis>(F).emit([&] {
      OptimizationRemarkMissed Remark(DEBUG_TYPE, "Exposed", Where);
      Remark << "the object may never move again because ";
      if (isOrdering(Cause))
        return Remark << "its address is ordered against another's";
      return Remark << "its address reaches "
                    << ore::NV("Use", describe(*Cause));
    });
  }

  Function &F;
  FunctionAnalysisManager &Analyses;
  DenseMap<std::pair<Value *, Instruction *>, Instruction *> Copies;
  DenseMap<Value *, SmallVector<Instruction *>> Places;
  SmallVector<std::pair<Value *, Instruction *>> Planned;
};

} // namespace

/// A leaf has no thunk to tell the runtime what it was lent.
static bool noteWritesOfLeaf(CallBase &Call) {
  if (Call.isMustTailCall() || Call.doesNotReturn())
    return false;
  bool Changed = false;
  for (Use &U : Call.args()) {
    if (!U->getType()->isPointerTy() || isInOwnFrame(U) ||
        !mayBeWrittenByCallee(Call, U.getOperandNo()))
      continue;
    // The library writes one address, such as the end of a number.
    if (libFuncOf(&Call) != NotLibFunc && !isa<ConstantPointerNull>(U)) {
      HeapBuilder B(&*pointAfter(&Call));
      B.beginUsually(B.CreateIsNotNull(U), "written");
      B.noteSlot(U);
      Changed = true;
    } else if (!isOutsideHeap(U) && mayBeHeapAddress(U)) {
      HeapBuilder B(&*pointAfter(&Call));
      B.beginMaybe(B.isInHeap(U), "written");
      B.callDirectly(RuntimeFunction::still_after_write, U.get());
      Changed = true;
    }
  }
  return Changed;
}

/// Collections find the young objects with ambiguous words by their exposure.
static bool exposeAtBirth(CallBase &Call) {
  const std::optional<Allocation> Object = Allocation::match(&Call);
  const std::optional<KnownLayout> Layout =
      Object ? Object->knownLayout() : std::nullopt;
  if (!Layout || !Layout->hasAmbiguousWords())
    return false;
  HeapBuilder(&*pointAfter(&Call)).expose(&Call);
  return true;
}

/// Takes out the stand-ins, now that LLVM's optimiser is done.
static bool finishCall(CallBase &Call) {
  IRBuilder<> B(&Call);
  if (isWordOfReference(&Call)) {
    auto *Word =
        B.Insert(new PtrToIntInst(Call.getArgOperand(0), Call.getType()));
    // Ambiguous frames look after it from here on.
    setMark(*Word, metadata::Exposed);
    Call.replaceAllUsesWith(Word);
  } else if (isReferenceOfWord(&Call)) {
    Call.replaceAllUsesWith(
        B.CreateIntToPtr(Call.getArgOperand(0), Call.getType()));
  } else if (!isOrdering(&Call) && !isSettlement(&Call)) {
    return callsNativeLeaf(Call) ? noteWritesOfLeaf(Call) : exposeAtBirth(Call);
  }
  Call.eraseFromParent();
  return true;
}

static bool exposeIn(Function &F, FunctionAnalysisManager &Analyses) {
  bool Changed = isolateInvokeResults(F);
  if (Changed)
    Analyses.invalidate(F, PreservedAnalyses::none());
  const Exposures &Found = resultOf<ExposureAnalysis>(F, Analyses);
  if (Found.MayCopyUntyped)
    F.getParent()->getOrInsertNamedMetadata(metadata::Ambiguous);
  for (Instruction *Store : Found.AddressStores)
    setMark(*Store, metadata::Address);
  Exposer(F, Analyses).run(Found.Needed);
  Changed |= !Found.Needed.empty();
  for (CallBase *Call : callsIn(F))
    Changed |= finishCall(*Call);
  return Changed;
}

bool ExposeAddressesPass::transform(Module &M,
                                    ModuleAnalysisManager &Analyses) {
  if (none_of(M, isPending))
    return false;
  if (!Settings::of(M).IsFullyTyped)
    for (GlobalVariable &Global : M.globals())
      if (isRootGlobal(Global) && Global.getValueType()->isSized() &&
          mayBeReadUntyped(Global, Global.getValueType(), M.getDataLayout()))
        M.getOrInsertNamedMetadata(metadata::Ambiguous);
  bool Changed = false;
  for (Function *F : pendingFunctions(M))
    Changed |= exposeIn(*F, functionAnalyses(M, Analyses));
  return Changed;
}

} // namespace stillpoint

#undef DEBUG_TYPE
