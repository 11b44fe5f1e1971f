#include "analysis/Exposure.h"
#include "analysis/AddressFlow.h"
#include "analysis/Places.h"
#include "support/Calls.h"
#include "support/Library.h"
#include "support/Markers.h"
#include "support/Marks.h"
#include "support/RuntimeFunctions.h"
#include "support/Settings.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/Analysis/DomConditionCache.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stillpoint {

static bool isFromMalloc(const Value *V) {
  return is_contained(
      {LibFunc_malloc, LibFunc_calloc, LibFunc_realloc, LibFunc_strdup},
      libFuncOf(V));
}

bool mayBeHeapAddress(Value *V) {
  constexpr size_t MaxSources = 32;
  SmallSetVector<Value *, 8> Sources;
  Sources.insert(V);
  for (size_t Next = 0; Next < Sources.size(); ++Next) {
    Value *Source = Sources[Next];
    if (isRawPointer(Source))
      Source = objectOf(Source);
    if (isa<Constant, AllocaInst>(Source) || isFromMalloc(Source))
      continue;
    auto *I = dyn_cast<Instruction>(Source);
    if (!I || Next == MaxSources || isReference(I->getType()->getScalarType()))
      return true;
    switch (I->getOpcode()) {
    // These do not give back an address that they were given.
    case Instruction::URem:
    case Instruction::SRem:
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      break;
    case Instruction::ZExt:
    case Instruction::SExt:
      if (I->getOperand(0)->getType()->getScalarSizeInBits() >= 64)
        Sources.insert(I->getOperand(0));
      break;
    case Instruction::BitCast:
      if (!I->getOperand(0)->getType()->isFPOrFPVectorTy())
        return true;
      break;
    case Instruction::And:
      if (const APInt *Mask = nullptr;
          match(I->getOperand(1), m_APInt(Mask)) && Mask->isIntN(32))
        break;
      [[fallthrough]];
    case Instruction::Add:
    case Instruction::Or:
    case Instruction::Xor:
    case Instruction::PHI:
    case Instruction::Freeze:
    case Instruction::IntToPtr:
    case Instruction::PtrToInt:
    case Instruction::ShuffleVector:
      Sources.insert_range(I->operand_values());
      break;
    case Instruction::Sub:
      Sources.insert(I->getOperand(0));
      break;
    case Instruction::Select:
      Sources.insert_range(drop_begin(I->operand_values()));
      break;
    default:
      return true;
    }
  }
  return false;
}

/// What the callee calls the argument \p U, if its body is in sight and final.
static Argument *parameterFor(Use &U) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  Function *Callee =
      Call && Call->isArgOperand(&U) ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->hasExactDefinition() && isManaged(*Callee) &&
                 U.getOperandNo() < Callee->arg_size() &&
                 !Call->isByValArgument(U.getOperandNo())
             ? Callee->getArg(U.getOperandNo())
             : nullptr;
}

bool mayBeReadUntyped(Value &Variable, Type *T, const DataLayout &DL) {
  constexpr size_t MaxAddresses = 1024;
  const SmallVector<ReferenceRun> Runs = referenceRuns(T, DL);
  SmallSetVector<Value *, 8> Addresses;
  Addresses.insert(&Variable);
  for (size_t Next = 0; Next < Addresses.size(); ++Next)
    for (Use &U : Addresses[Next]->uses()) {
      if (Next == MaxAddresses)
        return true;
      User *Reader = U.getUser();
      auto *I = dyn_cast<Instruction>(Reader);
      // As a reference, it is a static object like any other.
      if (isa<AddrSpaceCastOperator>(Reader) && isReference(Reader))
        continue;
      if (isa<GEPOperator, PHINode, SelectInst>(Reader) ||
          match(Reader, m_Intrinsic<Intrinsic::threadlocal_address>())) {
        Addresses.insert(Reader);
      } else if (I && accessedType(*I) && &accessedAddress(*I) == &U) {
        Type *Read = accessedType(*I);
        if (isa<StoreInst>(I) || isReference(Read->getScalarType()) ||
            Read->isFPOrFPVectorTy() || Read->isScalableTy())
          continue;
        const Place Where = Place::of(U, DL);
        const std::optional<int64_t> Offset =
            Where.Object == &Variable ? Where.Offset : std::nullopt;
        if (Runs.empty() || !Offset ||
            any_of(Runs, [&](const ReferenceRun &Run) {
              return Run.overlaps(*Offset, DL.getTypeStoreSize(Read));
            }))
          return true;
      } else if (Argument *Parameter = parameterFor(U)) {
        Addresses.insert(Parameter);
      } else if (!I || !(isa<ICmpInst, MemSetInst, LifetimeIntrinsic>(I) ||
                         isSettlement(I))) {
        return true;
      }
    }
  return false;
}

/// Whether the callee may hash or order the bits of references behind \p U.
static bool mayInspectReferences(Use &U) {
  auto &Call = *cast<CallBase>(U.getUser());
  if (isa<IntrinsicInst>(Call) || isMarker(&Call) ||
      RuntimeFunctionInfo::calledBy(&Call) ||
      Call.hasFnAttr(attribute::RawData) ||
      Call.onlyWritesMemory(U.getOperandNo()) ||
      Call.isByValArgument(U.getOperandNo()) ||
      Call.paramHasAttr(U.getOperandNo(), Attribute::StructRet))
    return false;
  if (const LibFunc Known = libFuncOf(&Call); Known != NotLibFunc)
    return Known == LibFunc_memcmp &&
           !isOnlyUsedInZeroEqualityComparison(&Call);
  Argument *Parameter = parameterFor(U);
  return !Parameter ||
         mayBeReadUntyped(*Parameter, Type::getInt8Ty(Call.getContext()),
                          Call.getDataLayout());
}

Type *typeOfKey(Value *Object, const DataLayout &DL) {
  constexpr uint64_t MaxKeyBytes = 128;
  Type *T = nullptr;
  if (auto *Variable = dyn_cast<AllocaInst>(Object);
      Variable && !Variable->isArrayAllocation())
    T = Variable->getAllocatedType();
  else if (auto *Global = dyn_cast<GlobalVariable>(Object);
           Global && !Global->isConstant() && !Global->isThreadLocal())
    T = Global->getValueType();
  return T && holdsReferences(T) && T->isSized() && !T->isScalableTy() &&
                 DL.getTypeAllocSize(T) <= MaxKeyBytes
             ? T
             : nullptr;
}

bool mayBeKeptByCallee(const CallBase &Call, unsigned Argument) {
  return !Call.isByValArgument(Argument) &&
         capturesAnything(Call.getCaptureInfo(Argument));
}

bool mayBeWrittenByCallee(const CallBase &Call, unsigned Argument) {
  if (Call.onlyReadsMemory() || Call.onlyReadsMemory(Argument) ||
      Call.hasFnAttr(attribute::RawData))
    return false;
  // The functions of libc that move references have been replaced by now. The
  // others write only an address that they were given, as strtol does.
  return libFuncOf(&Call) == NotLibFunc ||
         any_of(
             seq(Call.getFunctionType()->getNumParams()), [&](unsigned Other) {
               Value *Given = Call.getArgOperand(Other);
               return Other != Argument && Given->getType()->isPointerTy() &&
                      mayBeKeptByCallee(Call, Other) && mayBeHeapAddress(Given);
             });
}

/// True if \p U only helps to put bytes together as an index or an offset, as
/// an interpreter does with an instruction's operands.
static bool buildsIndex(const User *U) {
  if (isa<GetElementPtrInst, ICmpInst, SwitchInst>(U))
    return true;
  return (isa<ZExtInst, SExtInst, SelectInst>(U) ||
          match(U, m_Add(m_Value(), m_ConstantInt())) ||
          match(U, m_Shl(m_Value(), m_ConstantInt())) ||
          match(U, m_DisjointOr(m_Value(), m_Value())) ||
          match(U, m_Sub(m_ConstantInt(), m_Value()))) &&
         all_of(U->users(), buildsIndex);
}

/// False if \p Piece is only compared, copied, or used as an index.
static bool isComputedWith(const Instruction &Piece) {
  return any_of(Piece.users(), [](const User *U) {
    return isa<ZExtInst, SExtInst>(U)
               ? isComputedWith(*cast<Instruction>(U))
               : isa<BinaryOperator, IntrinsicInst>(U) && !buildsIndex(U);
  });
}

/// True if \p Word only goes to memory, where its barrier finds it, before the
/// next safepoint.
static bool isStoredAtOnce(Instruction &Word) {
  constexpr unsigned MaxDistance = 32;
  size_t UsesLeft = Word.getNumUses();
  Instruction *I = Word.getNextNode();
  for (unsigned Left = MaxDistance;
       Left != 0 && UsesLeft != 0 && I && !isSafepoint(*I);
       --Left, I = I->getNextNode())
    if (auto *Store = dyn_cast<StoreInst>(I);
        Store && Store->getValueOperand() == &Word &&
        !isInOwnFrame(Store->getPointerOperand()))
      --UsesLeft;
  return UsesLeft == 0;
}

/// Whether \p Word goes into more than a sum, a comparison or a copy.
static bool isScrambled(const Instruction &Word) {
  return any_of(Word.users(), [](const User *U) {
    const auto *Operation = dyn_cast<BinaryOperator>(U);
    return Operation ? !is_contained({Instruction::Add, Instruction::Sub},
                                     Operation->getOpcode())
                     : isa<TruncInst>(U);
  });
}

namespace {

class ExposureFinder {
public:
  ExposureFinder(Function &F, FunctionAnalysisManager &Analyses)
      : F(F), Analyses(Analyses), Chosen(Settings::of(*F.getParent())) {}

  Exposures run() {
    for (Instruction &I : instructions(F))
      if (exposesAddress(I))
        visitCast(I);
      else if (isWordOfReference(&I))
        visitWord(I);
      else if (auto *Call = dyn_cast<CallBase>(&I))
        visitCall(*Call);
      else if (auto *Load = dyn_cast<LoadInst>(&I))
        visitLoad(*Load);
      else
        Found.MayCopyUntyped |= isUntypedCopy(I);
    return std::move(Found);
  }

private:
  /// What one use does with an address.
  enum class Effect : uint8_t {
    None,
    /// Its result is an address too.
    Derives,
    Escapes
  };

  void visitCast(Instruction &Cast) {
    if (Chosen.IsFullyTyped && Cast.getType()->isIntOrIntVectorTy())
      return;
    for (Use &U : Cast.uses())
      if (Instruction *Cause = findEscape(U, objectOf(Cast.getOperand(0)));
          Cause && !isImmediateAt(U))
        Found.Needed.push_back({Exposure::OfCast, &U, Cause});
  }

  /// Follows an address from \p First on, and returns what lets it out.
  Instruction *findEscape(Use &First, Value *Object) {
    Instruction *Cause = nullptr;
    SmallVector<Use *> Pending = {&First};
    SmallPtrSet<User *, 8> Seen;
    while (!Pending.empty()) {
      Use &U = *Pending.pop_back_val();
      auto &I = *cast<Instruction>(U.getUser());
      const Effect Does = effectOf(U, Object);
      if (Does == Effect::Derives && Seen.insert(&I).second)
        append_range(Pending, make_pointer_range(I.uses()));
      if (Does != Effect::Escapes)
        continue;
      Cause = &I;
      if (writtenValue(I) == U.get())
        Found.AddressStores.push_back(&I);
    }
    return Cause;
  }

  Effect effectOf(Use &U, Value *Object) {
    auto &I = *cast<Instruction>(U.getUser());
    if (U->getType()->isIntOrIntVectorTy() && !demandsAddress(U))
      return Effect::None;
    if (accessedType(I) && &accessedAddress(I) == &U) {
      if (!isa<StoreInst>(I) &&
          mayCarryUntypedWord(accessedType(I), F.getDataLayout()))
        visitWord(I);
      return Effect::None;
    }
    if (auto *Call = dyn_cast<CallBase>(&I))
      return effectOfCall(*Call, U);
    // The object does not move between the two casts; see lower/Addresses.cpp.
    if (isa<CastInst>(I) && isReference(I.getType()->getScalarType()))
      return Effect::None;
    // The encoding's author has tested that this word is a double.
    if (Chosen.Encoding.Kind == STILL_ENCODING_NAN_BOX && isa<BitCastInst>(I) &&
        I.getType()->isFPOrFPVectorTy())
      return Effect::None;
    if (isa<ICmpInst, SwitchInst>(I) || I.getOpcode() == Instruction::Sub)
      return effectOfRelation(U, Object);
    const APInt *Mask = nullptr;
    if (I.isBitwiseLogicOp() && match(I.getOperand(1), m_APInt(Mask)) &&
        Mask->getBitWidth() == 64)
      return (Mask->getZExtValue() & AddressBits) ==
                     (I.getOpcode() == Instruction::And ? AddressBits : 0)
                 ? Effect::Derives
                 : Effect::Escapes;
    return isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst, PtrToIntInst,
               IntToPtrInst, InsertElementInst>(I) ||
                   I.getOpcode() == Instruction::Add
               ? Effect::Derives
               : Effect::Escapes;
  }

  /// A move changes neither whether two addresses are equal, nor how two in one
  /// object are related, nor on which side of a constant the heap lies.
  static Effect effectOfRelation(Use &U, Value *Object) {
    auto &I = *cast<Instruction>(U.getUser());
    if (isa<SwitchInst>(I) ||
        (isa<ICmpInst>(I) && cast<ICmpInst>(I).isEquality()))
      return Effect::None;
    Value *Other = I.getOperand(1 - U.getOperandNo());
    if (isa<Constant>(Other))
      return isa<ICmpInst>(I) ? Effect::None : Effect::Derives;
    match(Other, m_PtrToInt(m_Value(Other)));
    return Other->getType()->isPointerTy() &&
                   soleObjectOf(Other) == soleObjectOf(Object)
               ? Effect::None
               : Effect::Escapes;
  }

  Effect effectOfCall(CallBase &Call, Use &U) {
    if (Call.getIntrinsicID() == Intrinsic::ptrmask)
      return Effect::Derives;
    if (isSettlement(&Call) || isReferenceOfWord(&Call) || Call.isDroppable())
      return Effect::None;
    if (!Call.isArgOperand(&U) || !U->getType()->isPointerTy())
      return Effect::Escapes;
    // A copy into the heap has its barrier, and leaves nothing in a frame.
    const bool OnlySeesBytes =
        isa<MemSetInst>(Call) || Call.hasFnAttr(attribute::RawData) ||
        (isa<MemTransferInst>(Call) &&
         (U.getOperandNo() == 0 ||
          isReference(objectOf(Call.getArgOperand(0))))) ||
        (libFuncOf(&Call) != NotLibFunc &&
         classifyCall(Call) == CallKind::Leaf);
    Found.MayCopyUntyped |= !OnlySeesBytes;
    // The object's referents then stay in place too.
    if (mayInspectReferences(U))
      return Effect::Escapes;
    const CaptureInfo Captures = Call.getCaptureInfo(U.getOperandNo());
    if (Call.isByValArgument(U.getOperandNo()) || capturesNothing(Captures))
      return Effect::None;
    return capturesNothing(Captures.getOtherComponents()) && isRawPointer(&Call)
               ? Effect::Derives
               : Effect::Escapes;
  }

  bool demandsAddress(Use &U) {
    if (!U.getUser()->getType()->isIntOrIntVectorTy())
      return true;
    const APInt Demanded =
        Analyses.getResult<DemandedBitsAnalysis>(F).getDemandedBits(&U);
    return (Demanded.zextOrTrunc(64).getZExtValue() & AddressBits) != 0;
  }

  /// Whether a tag test or an assumption shows that \p U is of no reference.
  bool isImmediateAt(Use &U) {
    if (!U->getType()->isIntegerTy(64) || !Chosen.Encoding.hasImmediates())
      return false;
    if (!Conditions) {
      Conditions.emplace();
      for (BasicBlock &Block : F)
        if (auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
            Branch && Branch->isConditional())
          Conditions->registerBranch(Branch);
    }
    const SimplifyQuery Query(F.getDataLayout(), nullptr,
                              &Analyses.getResult<DominatorTreeAnalysis>(F),
                              &Analyses.getResult<AssumptionAnalysis>(F),
                              pointOfUse(U), true, true, &*Conditions);
    return Chosen.Encoding.isImmediate(computeKnownBits(U, Query));
  }

  /// A word that stands for a union's contents may be copied freely, since
  /// frames and cards find it. It is exposed where it is used as a number.
  void visitWord(Instruction &Word) {
    Found.MayCopyUntyped |= !isStoredAtOnce(Word);
    if (!Word.getType()->isIntegerTy(64) || !Copies.insert(&Word).second)
      return;
    SmallVector<Instruction *> Pending = {&Word};
    while (!Pending.empty())
      for (Use &U : Pending.pop_back_val()->uses()) {
        auto *I = cast<Instruction>(U.getUser());
        if (isa<PHINode, SelectInst, FreezeInst>(I)) {
          if (Copies.insert(I).second)
            Pending.push_back(I);
        } else if (writtenValue(*I) == U.get()) {
          Found.AddressStores.push_back(I);
        } else if (isa<BinaryOperator, TruncInst, ICmpInst>(I) &&
                   effectOf(U, &Word) == Effect::Escapes) {
          Found.Needed.push_back({Exposure::OfOperand, &U, I});
        }
      }
  }

  /// C lets generic code read any key as characters, or copy it to numbers, and
  /// hash those. Only the value shows whether the key was a reference.
  void visitLoad(LoadInst &Load) {
    Value *Object = objectOf(Load.getPointerOperand());
    if (isAmbiguous(Object))
      visitWord(Load);
    const MDNode *Tag = Load.getMetadata(LLVMContext::MD_tbaa);
    const auto *Global = dyn_cast<GlobalVariable>(Object);
    if (!F.hasFnAttribute(attribute::FromC) ||
        !Load.getType()->isIntOrIntVectorTy() ||
        (Tag && isAliasTagOfNumber(*Tag)) || (Global && Global->isConstant()) ||
        Load.getPointerAddressSpace() > ReferenceAddressSpace)
      return;
    // Unoptimised code puts what it has read in a variable before it computes.
    const bool IsUnseen = F.hasOptNone() && !isa<AllocaInst>(Object);
    if (isPieceOfWord(Load.getType())) {
      if (auto *Variable = dyn_cast<AllocaInst>(Object);
          Variable && !Variable->getAllocatedType()->isAggregateType() &&
          cachedContentsOf(*Variable) == Contents::RawData)
        return;
      if (IsUnseen || isComputedWith(Load))
        Found.Needed.push_back(
            {Exposure::OfPiece, &Load.getOperandUse(0), &Load});
    } else if (Load.getType()->isIntegerTy(64) &&
               !isReference(Load.getPointerOperand()) && isScrambled(Load)) {
      for (Use &U : Load.uses())
        if (isa<BinaryOperator, TruncInst>(U.getUser()) && demandsAddress(U))
          Found.Needed.push_back(
              {Exposure::OfOperand, &U, cast<Instruction>(U.getUser())});
    }
  }

  /// Native code that is called through a thunk is lent its arguments there.
  void visitCall(CallBase &Call) {
    Found.MayCopyUntyped |= isReferenceOfWord(&Call);

    for (Use &U : Call.args()) {
      if (isRawPointer(U) && !Chosen.IsFullyTyped &&
          typeOfKey(objectOf(U), F.getDataLayout()) && mayInspectReferences(U))
        Found.Needed.push_back({Exposure::OfContents, &U, &Call});
      if (!holdsReferences(U->getType()) || isa<Constant>(U))
        continue;
      // The callee reads these through a raw pointer.
      Found.MayCopyUntyped |=
          U.getOperandNo() >= Call.getFunctionType()->getNumParams();
      if (isOrdering(&Call) ||
          (callsNativeLeaf(Call) &&
           (!isReference(U) || mayBeKeptByCallee(Call, U.getOperandNo()))))
        Found.Needed.push_back({Exposure::OfOperand, &U, &Call});
    }
  }

  Contents cachedContentsOf(AllocaInst &Variable) {
    auto [Entry, IsNew] = Variables.try_emplace(&Variable);
    if (IsNew)
      Entry->second = contentsOf(Variable);
    return Entry->second;
  }

  bool isAmbiguous(Value *Object) {
    auto *Variable = dyn_cast<AllocaInst>(Object);
    return Variable && cachedContentsOf(*Variable) == Contents::Ambiguous;
  }

  bool isUntypedCopy(Instruction &I) {
    if (auto *Variable = dyn_cast<AllocaInst>(&I)) {
      const Contents Held = cachedContentsOf(*Variable);
      return Held == Contents::Ambiguous ||
             (Held == Contents::AsDeclared &&
              mayBeReadUntyped(I, Variable->getAllocatedType(),
                               F.getDataLayout()));
    }
    // A marker that trusts `starts` would follow a word that is half written.
    if (Chosen.Encoding.Starts && mayCopyPieceOfAddress(I) &&
        !isOutsideHeap(accessedAddress(I)))
      return true;
    return isa<IntToPtrInst>(I) && isReference(&I) && !Chosen.IsFullyTyped &&
           isa<LoadInst>(I.getOperand(0));
  }

  Function &F;
  FunctionAnalysisManager &Analyses;
  const Settings Chosen;
  Exposures Found;
  std::optional<DomConditionCache> Conditions;
  SmallPtrSet<Instruction *, 8> Copies;
  DenseMap<AllocaInst *, Contents> Variables;
};

} // namespace

Exposures ExposureAnalysis::run(Function &F,
                                FunctionAnalysisManager &Analyses) {
  return ExposureFinder(F, Analyses).run();
}

} // namespace stillpoint
