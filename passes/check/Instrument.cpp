// Under --check, surrounds each access, allocation and marked call with calls
// of the functions in check.h, which compare what the program does with what it
// has declared. This runs before optimisation, while each access still has its
// line, its field and the type that it was written with.

#include "check/Sites.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Library.h"
#include "support/Passes.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace stillpoint {
namespace {

/// Tells a number that the program has computed from bits that it is passing
/// on, which may be a reference's: a swap or an atomic moves those as integers.
class NumberFinder {
public:
  static bool isComputed(Value *V) { return !NumberFinder().mayBeCopy(V); }

private:
  bool mayBeCopy(Value *V) {
    if (!Seen.insert(V).second)
      return false;
    if (isa<ConstantInt, ConstantFP>(V))
      return false;
    if (V->getType()->isPointerTy() || V->getType()->isAggregateType() ||
        V->getType()->isVectorTy() ||
        isa<UndefValue, AtomicRMWInst, ExtractValueInst, ExtractElementInst>(V))
      return true;
    if (auto *Load = dyn_cast<LoadInst>(V)) {
      auto *Variable = dyn_cast<AllocaInst>(Load->getPointerOperand());
      return !Variable || mayHoldCopy(*Variable);
    }
    auto *Step = dyn_cast<Operator>(V);
    return Step &&
           is_contained(
               {unsigned{Instruction::PtrToInt}, unsigned{Instruction::BitCast},
                unsigned{Instruction::Freeze}, unsigned{Instruction::Select},
                unsigned{Instruction::Xor}, unsigned{Instruction::PHI}},
               Step->getOpcode()) &&
           any_of(drop_begin(Step->operands(), isa<SelectInst>(V) ? 1 : 0),
                  [&](Value *Operand) { return mayBeCopy(Operand); });
  }

  bool mayHoldCopy(AllocaInst &Variable) {
    return Seen.insert(&Variable).second &&
           any_of(Variable.users(), [&](User *U) {
             if (auto *Store = dyn_cast<StoreInst>(U))
               return mayBeCopy(Store->getValueOperand());
             return !isa<LoadInst, LifetimeIntrinsic>(U);
           });
  }

  SmallPtrSet<Value *, 8> Seen;
};

class Instrumenter {
public:
  explicit Instrumenter(Module &M)
      : DL(M.getDataLayout()), Chosen(Settings::of(M)), Sites(M) {}

  void instrument(Function &F) {
    isolateInvokeResults(F);
    const bool NeedsEntryCheck = isEnteredFromAnywhere(F);
    for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
      Line = I->getDebugLoc();
      visit(*I);
    }
    Line = {};
    if (NeedsEntryCheck)
      insert(RuntimeFunction::still_check_entry,
             F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(),
             {Sites.atEntry(F, F.hasFnAttribute(attribute::Managed)
                                   ? STILL_SITE_MANAGED_ENTRY
                                   : STILL_SITE_ENTRY)});
    // A report's backtrace needs the tables.
    if (!F.hasUWTable())
      F.setUWTableKind(UWTableKind::Default);
  }

private:
  /// A function that leaves the heap alone may run anywhere, as a signal's
  /// handler does.
  static bool isEnteredFromAnywhere(Function &F) {
    return (!F.hasLocalLinkage() || F.hasAddressTaken()) &&
           F.getCallingConv() != CallingConv::Tail &&
           !F.hasFnAttribute(attribute::Leaf) &&
           (usesReferences(F) || any_of(instructions(F), [](Instruction &I) {
              return callsRuntimeFunctionThat(&I,
                                              RuntimeFunctionInfo::Collects);
            }));
  }

  void visit(Instruction &I) {
    if (auto *Load = dyn_cast<LoadInst>(&I))
      checkLoad(I, Load->getPointerOperand(), sizeOf(I),
                I.getType()->isPointerTy() ? STILL_SITE_LOAD_ADDRESS
                                           : STILL_SITE_LOAD);
    else if (auto *Store = dyn_cast<StoreInst>(&I))
      checkStoreOf(I, Store->getPointerOperand(), Store->getValueOperand());
    else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
      checkStoreOf(I, Swap->getPointerOperand(), Swap->getNewValOperand());
    else if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      checkStoreOf(I, Update->getPointerOperand(), Update->getValOperand());
    else if (auto *Call = dyn_cast<CallBase>(&I))
      checkCall(*Call);
    else if (auto *Return = dyn_cast<ReturnInst>(&I);
             Return && Return->getReturnValue() &&
             !I.getParent()->getTerminatingMustTailCall())
      checkRoot(I, Return->getReturnValue(), "");
    else if (isa<PtrToIntInst>(I) && Chosen.IsFullyTyped &&
             isReference(I.getOperand(0)))
      checkUsesAsNumber(cast<PtrToIntInst>(I));
    else if (isa<LandingPadInst>(I))
      insert(RuntimeFunction::still_check_return, pointAfter(&I), {});
  }

  // Loads and stores.

  Value *sizeOf(Value &V) const {
    // The first part of a scalable vector stands for all of it.
    return ConstantInt::get(
        Type::getInt64Ty(V.getContext()),
        DL.getTypeStoreSize(V.getType()).getKnownMinValue());
  }

  static bool mayBeInHeap(Value *Address) {
    return (isReference(Address) ||
            Address->getType()->getPointerAddressSpace() == 0) &&
           !isOutsideHeap(Address) && !Address->isSwiftError();
  }

  /// What \p Address was computed from, if that has to be within its object.
  /// A phi or a raw pointer may have strayed.
  static Value *baseOf(Value *Address) {
    Value *Base = objectOf(Address);
    return isReference(Base) && isa<Argument, LoadInst, CallBase>(Base)
               ? Base
               : ConstantPointerNull::get(
                     PointerType::getUnqual(Address->getContext()));
  }

  void checkLoad(Instruction &I, Value *Address, Value *Bytes,
                 StillSiteKind Kind) {
    if (mayBeInHeap(Address))
      insert(RuntimeFunction::still_check_access, I.getIterator(),
             {Sites.at(I, Kind, Sites.nameOfPlace(*Address)), baseOf(Address),
              Address, Bytes});
  }

  void checkStore(Instruction &I, Value *Address, Value *Bytes,
                  StillSiteKind Kind) {
    if (!mayBeInHeap(Address))
      return;
    Constant *Site = Sites.at(I, Kind, Sites.nameOfPlace(*Address));
    insert(RuntimeFunction::still_check_access, I.getIterator(),
           {Site, baseOf(Address), Address, Bytes});
    insert(RuntimeFunction::still_check_written, pointAfter(&I),
           {Site, Address, Bytes});
  }

  /// With no immediates, a number that is cast to a reference is a sentinel.
  /// With them it is a value, and has to be one of them.
  StillSiteKind kindOfStore(Value *Stored) const {
    if (!isReference(Stored))
      return NumberFinder::isComputed(Stored) ? STILL_SITE_STORE_NUMBER
                                              : STILL_SITE_STORE_BITS;
    auto *Cast = dyn_cast<IntToPtrInst>(Stored);
    return Cast && Chosen.Encoding.hasImmediates() &&
                   !isa<Constant>(Cast->getOperand(0)) &&
                   NumberFinder::isComputed(Cast->getOperand(0))
               ? STILL_SITE_STORE_NUMBER
               : STILL_SITE_STORE_REFERENCE;
  }

  void checkStoreOf(Instruction &I, Value *Address, Value *Stored) {
    if (!isOutsideHeap(Address))
      return checkStore(I, Address, sizeOf(*Stored), kindOfStore(Stored));
    if (isReference(Stored))
      checkRoot(I, Stored, Sites.nameOfPlace(*Address));
    else if (isReferenceOfGlobal(Address) &&
             Stored->getType()->isIntegerTy(WordBytes * 8) &&
             NumberFinder::isComputed(Stored))
      insert(RuntimeFunction::still_check_root, I.getIterator(),
             {Sites.at(I, STILL_SITE_STORE_NUMBER, Sites.nameOfPlace(*Address)),
              Stored});
  }

  /// A struct's type cannot tell whether it is a union's.
  static bool isReferenceOfGlobal(Value *Address) {
    auto *Global = dyn_cast<GlobalVariable>(objectOf(Address));
    if (!Global || Global->hasMetadata(metadata::Layout))
      return false;
    Type *Element = Global->getValueType();
    while (Element->isArrayTy())
      Element = Element->getArrayElementType();
    return isReference(Element);
  }

  /// Checks a reference that is about to be a variable's, an argument or a
  /// result, where it is made.
  void checkRoot(Instruction &I, Value *V, StringRef Name) {
    if (!isReference(V) || isa<Constant, Argument, LoadInst>(V) ||
        (isa<CallBase>(V) && !isa<IntrinsicInst>(V)))
      return;
    const StillSiteKind Kind = kindOfStore(V);
    if (Chosen.Encoding.Starts || Kind == STILL_SITE_STORE_NUMBER)
      insert(RuntimeFunction::still_check_root, I.getIterator(),
             {Sites.at(I, Kind, Name), V});
  }

  /// A front end may cast a reference before it tests the tag, so the check
  /// goes where the number leaves the function.
  void checkUsesAsNumber(PtrToIntInst &Cast) {
    SmallSetVector<Instruction *, 8> Reached;
    Reached.insert(&Cast);
    for (size_t Next = 0; Next < Reached.size(); ++Next) {
      Instruction *I = Reached[Next];
      auto *Store = dyn_cast<StoreInst>(I);
      if (Store ? !isa<AllocaInst>(objectOf(Store->getPointerOperand()))
                : isa<ReturnInst, CallBase>(I) && !isa<IntrinsicInst>(I)) {
        Line = I->getDebugLoc();
        insert(RuntimeFunction::still_check_root, I->getIterator(),
               {Sites.at(*I, STILL_SITE_UNTAG, ""), Cast.getOperand(0)});
      } else if (I == &Cast || passesAddressOn(*I)) {
        for (User *U : I->users())
          if (!callsRuntimeFunctionThat(U, RuntimeFunctionInfo::Inserted))
            Reached.insert(cast<Instruction>(U));
      }
    }
  }

  /// False of the steps that leave only a tag, or the distance of two
  /// addresses.
  static bool passesAddressOn(Instruction &Step) {
    using namespace PatternMatch;
    constexpr unsigned LowTagBits = 3;
    constexpr unsigned BoxShift = 48;
    const APInt *Operand = nullptr;
    if (match(&Step, m_And(m_Value(), m_APInt(Operand))))
      return Operand->getBitWidth() > BoxShift &&
             !Operand->extractBits(BoxShift - LowTagBits, LowTagBits).isZero();
    if (match(&Step, m_Shr(m_Value(), m_APInt(Operand))))
      return Operand->ult(BoxShift);
    return match(&Step, m_BinOp(m_Value(), m_APInt(Operand)));
  }

  // Calls.

  void checkCall(CallBase &Call) {
    const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    const std::string Name = Callee ? SiteBuilder::nameOfFunction(*Callee) : "";
    if (classifyCall(Call) == CallKind::Managed)
      checkManagedCall(Call, Name);
    // Nothing may follow these.
    if (Call.isMustTailCall() || Call.isInlineAsm() || checkBlockWrite(Call))
      return;
    if (const RuntimeFunctionInfo *Info = RuntimeFunctionInfo::calledBy(&Call))
      checkRuntimeCall(Call, *Info);
    else if (Call.hasFnAttr(Attribute::ReturnsTwice))
      insert(RuntimeFunction::still_check_return, pointAfter(&Call), {});
    else if (isSaidToBeLeaf(Call))
      checkLeafCall(Call, Name);
  }

  bool checkBlockWrite(CallBase &Call) {
    const LibFunc Named = libFuncOf(&Call);
    const bool IsFill =
        isa<MemSetInst>(Call) ||
        is_contained({LibFunc_memset, LibFunc_memset_chk}, Named);
    if (!IsFill && !isa<MemTransferInst>(Call) &&
        !calls(&Call, RuntimeFunction::still_copy) &&
        !is_contained({LibFunc_memcpy, LibFunc_memcpy_chk, LibFunc_memmove,
                       LibFunc_memmove_chk},
                      Named))
      return false;
    const bool IsRaw = Call.hasFnAttr(attribute::RawData);
    Value *Bytes = IRBuilder<>(&Call).CreateZExtOrTrunc(
        Call.getArgOperand(2), Type::getInt64Ty(Call.getContext()));
    if (!IsFill && Call.getArgOperand(1)->getType()->isPointerTy())
      checkLoad(Call, Call.getArgOperand(1), Bytes,
                IsRaw ? STILL_SITE_LOAD_RAW_DATA : STILL_SITE_LOAD);
    if (Call.getArgOperand(0)->getType()->isPointerTy())
      checkStore(Call, Call.getArgOperand(0), Bytes,
                 IsRaw ? STILL_SITE_STORE_RAW_DATA : STILL_SITE_STORE_BITS);
    return true;
  }

  void checkRuntimeCall(CallBase &Call, const RuntimeFunctionInfo &Info) {
    using enum RuntimeFunction;
    const bool Allocates = Info.has(RuntimeFunctionInfo::Allocates);
    auto Site = [&, Made = static_cast<Constant *>(nullptr)]() mutable {
      if (!Made)
        Made = Allocates ? Sites.at(Call, STILL_SITE_ALLOCATION,
                                    SiteBuilder::nameOfType(Call))
                         : Sites.at(Call, STILL_SITE_RUNTIME_CALL, "");
      return Made;
    };
    if (is_contained({still_store, still_compare_exchange}, Info.Which) &&
        Call.getArgOperand(0)->getType()->isPointerTy())
      checkStore(Call, Call.getArgOperand(0), sizeOf(*Call.getArgOperand(0)),
                 STILL_SITE_STORE_REFERENCE);
    if (is_contained({still_alloc_object, still_alloc_fixed}, Info.Which))
      insert(still_check_layout, Call.getIterator(),
             {Site(), Call.getArgOperand(0)});
    if (Info.Which == still_add_roots)
      insert(still_check_layout, Call.getIterator(),
             {Site(), Call.getArgOperand(1)});
    if (Allocates || Info.has(RuntimeFunctionInfo::Collects))
      insert(still_check_safepoint, Call.getIterator(), {Site()});
    // A coroutine's own allocation is replaced when its frame is laid out.
    if (Allocates && isReference(&Call) &&
        !Call.getFunction()->isPresplitCoroutine())
      insert(still_check_allocated, pointAfter(&Call), {Site(), &Call});
  }

  /// Whether the mark is the front end's, and not the plugin's own.
  static bool isSaidToBeLeaf(CallBase &Call) {
    return Call.hasFnAttr(attribute::Leaf) && !Call.doesNotReturn() &&
           !isa<IntrinsicInst>(Call) &&
           !calleeName(&Call).starts_with("stillpoint.") &&
           libraryRoleOf(&Call) == LibraryRole::None &&
           !(libFuncOf(&Call) != NotLibFunc &&
             Call.hasFnAttr(Attribute::NoCallback));
  }

  void checkLeafCall(CallBase &Call, StringRef Name) {
    if (Call.getFunction()->hasFnAttribute(attribute::Leaf))
      return;
    insert(
        RuntimeFunction::still_check_call, Call.getIterator(),
        {Sites.at(Call, STILL_SITE_LEAF_CALL, Name), Call.getCalledOperand()});
    insert(RuntimeFunction::still_check_return, pointAfter(&Call), {});
  }

  void checkManagedCall(CallBase &Call, StringRef Name) {
    for (Value *Argument :
         drop_end(Call.args(),
                  Call.arg_size() - Call.getFunctionType()->getNumParams()))
      checkRoot(Call, Argument, "");
    auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    // A JIT may put a stub in a function's place.
    if (Call.getCallingConv() != CallingConv::Tail &&
        Chosen.Runtime != RuntimePlace::OtherImage &&
        !(Callee && isManaged(*Callee) && !Callee->isDeclaration()))
      insert(RuntimeFunction::still_check_call, Call.getIterator(),
             {Sites.at(Call, STILL_SITE_MANAGED_CALL, Name),
              Call.getCalledOperand()});
  }

  /// Each argument keeps its own type, since a cast would expose a reference or
  /// make one. For the same reason the call says that it only looks.
  void insert(RuntimeFunction Check, BasicBlock::iterator Where,
              ArrayRef<Value *> Arguments) {
    RuntimeBuilder B(Where->getParent(), Where);
    B.SetCurrentDebugLocation(Line);
    FunctionType *Type = FunctionType::get(
        B.getVoidTy(),
        map_to_vector(Arguments, [](Value *V) { return V->getType(); }),
        /*isVarArg=*/false);
    CallInst *Call =
        B.CreateCall(Type, B.declare(Check).getCallee(), Arguments);
    // A report's backtrace begins at the caller.
    Call->setTailCallKind(CallInst::TCK_NoTail);
    // The site comes first, and the runtime keeps and writes it.
    for (unsigned Index = 1; Index < Arguments.size(); ++Index)
      if (Arguments[Index]->getType()->isPointerTy()) {
        Call->addParamAttr(Index, Attribute::ReadOnly);
        Call->addParamAttr(Index, Attribute::getWithCaptureInfo(
                                      B.getContext(), CaptureInfo::none()));
      }
  }

  const DataLayout &DL;
  const Settings Chosen;
  SiteBuilder Sites;
  /// That of the instruction which is being checked.
  DebugLoc Line;
};

} // namespace

bool InstrumentPass::transform(Module &M, ModuleAnalysisManager &Analyses) {
  const Settings Chosen = Settings::of(M);
  const SmallVector<Function *> Fresh = freshFunctions(M);
  if (!Chosen.Checks || Fresh.empty())
    return false;
  if (Chosen.Heap != Collector::Ours) {
    refuse(M, "run-time checks need Stillpoint's own collector");
    return false;
  }
  Instrumenter Checks(M);
  for (Function *F : Fresh)
    // The runtime may call such a function before it has started.
    if (!replacesLibraryLeaf(*F, functionAnalyses(M, Analyses)))
      Checks.instrument(*F);
  return true;
}

} // namespace stillpoint
