// Gives a module the constructor and destructor that tell the runtime about the
// frametable's index and about the globals that hold references.

#include "emit/Strategy.h"
#include "emit/TableWriter.h"
#include "roots/StackObjects.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Passes.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stillpoint {

static Function *defineHelper(Module &M, Type *Result, const Twine &Name) {
  Function *F = createFunction(M, FunctionType::get(Result, false), Name);
  F->addFnAttr(attribute::Prepared);
  BasicBlock::Create(M.getContext(), "", F);
  return F;
}

namespace {

/// Collects a module's StillGlobal entries.
class GlobalList {
public:
  explicit GlobalList(Module &M) : M(M), B(M.getContext()) {}

  void add(GlobalVariable &Global) {
    const DataLayout &DL = M.getDataLayout();
    Type *T = Global.getValueType();
    if (Constant *Layout = markedLayout(Global.getMetadata(metadata::Layout))) {
      std::optional<KnownLayout> Known = KnownLayout::read(Layout, DL);
      uint64_t Each = Known ? Known->Size : 0;
      if (Each == 0 && T->isArrayTy())
        Each = DL.getTypeAllocSize(T->getArrayElementType());
      addEntry(Global, 0, Layout, Each ? DL.getTypeAllocSize(T) / Each : 1);
      return;
    }
    addAmbiguousWords(Global);
    for (const ReferenceRun &Run : Settings::of(M).canExpose()
                                       ? certainReferences(T, DL)
                                       : referenceRuns(T, DL)) {
      Constant *&Layout = Strides[Run.Stride];
      if (!Layout)
        Layout = defineConstant(M, layoutValue(M, Run.Stride, {{0}}),
                                "still.layout");
      addEntry(Global, Run.Offset, Layout, Run.Count);
    }
  }

  /// The start and end of the list.
  std::pair<Constant *, Constant *> define() {
    Constant *Null = ConstantPointerNull::get(B.getPtrTy());
    if (Entries.empty())
      return {Null, Null};
    auto *T = ArrayType::get(Entries.front()->getType(), Entries.size());
    Constant *List =
        defineConstant(M, ConstantArray::get(T, Entries), "still.globals");
    return {List, ConstantExpr::getGetElementPtr(T, List, B.getInt64(1))};
  }

private:
  void addAmbiguousWords(GlobalVariable &Global) {
    const SmallVector<uint64_t> Offsets = ambiguousWords(Global);
    for (size_t First = 0, End = 0; First < Offsets.size(); First = End) {
      for (End = First + 1; End < Offsets.size() &&
                            Offsets[End] == Offsets[End - 1] + WordBytes;)
        ++End;
      addEntry(Global, Offsets[First], ConstantPointerNull::get(B.getPtrTy()),
               End - First);
    }
  }

  void addEntry(GlobalVariable &Global, uint64_t Offset, Constant *Layout,
                uint64_t Count) {
    Constant *Address = ConstantPointerNull::get(B.getPtrTy());
    Constant *Locate = Address;
    if (Global.isThreadLocal()) {
      Function *F = defineHelper(M, B.getPtrTy(), "still.locate");
      B.SetInsertPoint(&F->front());
      B.CreateRet(B.CreatePointerCast(
          B.offset(B.CreateThreadLocalAddress(&Global), Offset), B.getPtrTy()));
      Locate = F;
    } else {
      Address = ConstantExpr::getPointerCast(
          ConstantExpr::getGetElementPtr(B.getInt8Ty(), &Global,
                                         B.getInt64(Offset)),
          B.getPtrTy());
    }
    Entries.push_back(buildStruct(M.getContext(), sizeof(StillGlobal),
                                  {STILL_FIELD(StillGlobal, address, Address),
                                   STILL_FIELD(StillGlobal, locate, Locate),
                                   STILL_FIELD(StillGlobal, layout, Layout),
                                   STILL_FIELD(StillGlobal, count, Count)}));
  }

  Module &M;
  RuntimeBuilder B;
  DenseMap<uint64_t, Constant *> Strides;
  SmallVector<Constant *> Entries;
};

} // namespace

/// One defined elsewhere may be native code's, which registers nothing.
static bool needsEntry(const GlobalVariable &Global) {
  return (isRootGlobal(Global) ||
          Global.hasMetadata(metadata::AmbiguousWords)) &&
         !Global.hasExternalWeakLinkage() &&
         !Global.hasDLLImportStorageClass() &&
         (!Global.isDeclarationForLinker() || !Global.use_empty());
}

static Constant *describeModule(Module &M, ArrayRef<GlobalVariable *> Roots) {
  GlobalList Globals(M);
  for (GlobalVariable *Global : Roots) {
    if (!Global->isDeclaration())
      Global->setAlignment(std::max(M.getDataLayout().getPreferredAlign(Global),
                                    Align(WordBytes)));
    // The list must not name a symbol that goes with a discarded group.
    if (Global->hasLocalLinkage() && Global->hasComdat() &&
        Global->getComdat()->getName() != Global->getName())
      Global->setComdat(nullptr);
    if (!dropsRoots())
      Globals.add(*Global);
  }
  auto [GlobalsBegin, GlobalsEnd] = Globals.define();
  // A JIT makes no index for a module with no managed function.
  Constant *Null =
      ConstantPointerNull::get(PointerType::getUnqual(M.getContext()));
  auto [IndexBegin, IndexEnd] =
      none_of(M, isPending) ? std::pair(Null, Null) : declareIndexBounds(M);
  Settings Chosen = Settings::of(M);
  uint32_t Mode = Chosen.Roots.Number;
  if (Chosen.Heap != Collector::Boehm &&
      (M.getNamedMetadata(metadata::Ambiguous) ||
       any_of(M, hasAmbiguousObjects)))
    Mode |= STILL_MODULE_AMBIGUOUS;
  return defineConstant(
      M,
      buildStruct(
          M.getContext(), sizeof(StillModule),
          {STILL_FIELD(StillModule, version, uint64_t{STILL_CONTRACT_VERSION}),
           STILL_FIELD(StillModule, roots, Mode),
           STILL_FIELD(StillModule, encoding, Chosen.Encoding.word()),
           STILL_FIELD(StillModule, index_begin, IndexBegin),
           STILL_FIELD(StillModule, index_end, IndexEnd),
           STILL_FIELD(StillModule, globals_begin, GlobalsBegin),
           STILL_FIELD(StillModule, globals_end, GlobalsEnd)}),
      "still.module");
}

bool RegisterModulePass::transform(Module &M, ModuleAnalysisManager &) {
  SmallVector<GlobalVariable *> Roots(
      make_pointer_range(make_filter_range(M.globals(), needsEntry)));
  if (pendingFunctions(M).empty() &&
      (Roots.empty() || M.getNamedMetadata(metadata::Registered)))
    return false;
  M.getOrInsertNamedMetadata(metadata::Registered);
  Constant *Description = describeModule(M, Roots);
  auto Define = [&](StringRef Name, RuntimeFunction Callee) {
    Function *F = defineHelper(M, Type::getVoidTy(M.getContext()), Name);
    RuntimeBuilder B(&F->front());
    B.callDirectly(Callee, Description);
    B.CreateRetVoid();
    return F;
  };
  Function *Register =
      Define(RegisterFunction, RuntimeFunction::still_register_module);
  Function *Unregister =
      Define(UnregisterFunction, RuntimeFunction::still_unregister_module);
  if (Settings::of(M).Runtime == RuntimePlace::OtherImage) {
    appendToCompilerUsed(M, {Register, Unregister});
    return true;
  }
  // Before the program's own constructors, and after its destructors.
  constexpr int Priority = 1;
  appendToGlobalCtors(M, Register, Priority);
  appendToGlobalDtors(M, Unregister, Priority);
  return true;
}

} // namespace stillpoint
