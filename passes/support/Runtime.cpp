#include "support/Runtime.h"
#include "support/Marks.h"
#include "support/References.h"
#include "support/Settings.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stillpoint {

static bool holdsRuntime(const Module &M) {
  return Settings::of(M).Runtime == RuntimePlace::SameExecutable ||
         M.getTargetTriple().isOSWindows();
}

/// The large code model cannot always name another image's thread-local.
static bool linkerKnowsThreadOffset(const Module &M) {
  const RuntimePlace Runtime = Settings::of(M).Runtime;
  return TargetInfo::of(M).HasStaticThreadOffsets &&
         Runtime != RuntimePlace::OtherImage &&
         (Runtime == RuntimePlace::SameExecutable ||
          M.getCodeModel() != CodeModel::Large);
}

GlobalVariable *RuntimeBuilder::variable(StringRef Name, Type *T) {
  GlobalVariable *G = module().getOrInsertGlobal(Name, T);
  if (holdsRuntime(module()))
    G->setDSOLocal(true);
  return G;
}

// A frame may resume on another thread after any call, and code generation
// would keep an ordinary thread-local address over it. So each access goes
// through the target's own way of finding the present thread.
Value *RuntimeBuilder::threadAddress(ThreadField Field) {
  auto Bytes = static_cast<uint64_t>(Field);

  Value *Offset = nullptr;
  if (!linkerKnowsThreadOffset(module())) {
    LoadInst *Load =
        CreateLoad(getInt64Ty(), variable("still_thread_offset", getInt64Ty()));
    Load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(Context, {}));
    Offset = Load;
  } else {
    GlobalVariable *State = variable(
        "still_thread",
        ArrayType::get(getInt64Ty(), sizeof(StillThread) / sizeof(uint64_t)));
    State->setAlignment(Align::Of<StillThread>());
    State->setThreadLocalMode(State->isDSOLocal()
                                  ? GlobalValue::LocalExecTLSModel
                                  : GlobalValue::InitialExecTLSModel);
    if (target().FindsThreadAtEachAccess)
      return offset(State, Bytes);
    Offset = CreatePtrDiff(
        getInt8Ty(), State,
        CreateIntrinsic(getPtrTy(), Intrinsic::thread_pointer, {}));
  }

  return target().ThreadAddress(*this, CreateAdd(Offset, getInt64(Bytes)));
}

LoadInst *RuntimeBuilder::loadThread(ThreadField Field, Type *T,
                                     const Twine &Name) {
  // Other threads write these two. A volatile load is the same instruction as a
  // relaxed one, but can be folded into a comparison.
  return CreateLoad(
      T, threadAddress(Field),
      Field == ThreadField::Limit || Field == ThreadField::StackLimit, Name);
}

StoreInst *RuntimeBuilder::storeThread(ThreadField Field, Value *V) {
  StoreInst *Store = CreateStore(V, threadAddress(Field));
  setMark(*Store, metadata::Unguarded);
  return Store;
}

FunctionCallee RuntimeBuilder::declare(RuntimeFunction Which) {
  const RuntimeFunctionInfo &Info = RuntimeFunctionInfo::of(Which);
  FunctionCallee Callee =
      module().getOrInsertFunction(Info.Name, Info.Type.type(Context));
  auto *F = dyn_cast<Function>(Callee.getCallee());
  if (!F || !Info.has(RuntimeFunctionInfo::Inserted))
    return Callee;
  if (holdsRuntime(module()))
    F->setDSOLocal(true);
  if (Info.has(RuntimeFunctionInfo::Leaf)) {
    F->addFnAttr(attribute::Leaf);
    F->setDoesNotThrow();
  }
  if (Info.has(RuntimeFunctionInfo::Stub)) {
    F->setCallingConv(CallingConv::PreserveMost);
    // The dynamic linker's resolver would not keep the registers.
    if (!F->isDSOLocal())
      F->addFnAttr(Attribute::NonLazyBind);
  }
  return Callee;
}

CallInst *RuntimeBuilder::call(RuntimeFunction Which,
                               ArrayRef<Value *> Arguments) {
  FunctionCallee Callee = declare(Which);
  SmallVector<Value *> Converted;
  for (auto [Argument, T] :
       zip_equal(Arguments, Callee.getFunctionType()->params()))
    Converted.push_back(CreateCast(
        CastInst::getCastOpcode(Argument, false, T, false), Argument, T));
  return CreateCall(Callee, Converted);
}

CallInst *RuntimeBuilder::callDirectly(RuntimeFunction Which,
                                       ArrayRef<Value *> Arguments) {
  const RuntimeFunctionInfo &Info = RuntimeFunctionInfo::of(Which);
  assert(Info.has(RuntimeFunctionInfo::Inserted) && "it needs a transition");
  const bool IsLeaf = Info.has(RuntimeFunctionInfo::Leaf);
  CallInst *Call = call(Which, Arguments);
  if (Info.has(RuntimeFunctionInfo::Stub))
    Call->setCallingConv(IsLeaf ? CallingConv::PreserveMost
                                : CallingConv::PreserveAll);
  // Any other stub is a safepoint. Any other function only needs a descriptor.
  if (!IsLeaf)
    Call->addFnAttr(Attribute::get(Context, Info.has(RuntimeFunctionInfo::Stub)
                                                ? attribute::Managed
                                                : attribute::Leaf));
  return Call;
}

Instruction *RuntimeBuilder::beginRarely(Value *Condition, const Twine &Name) {
  return beginIf(Condition, Name,
                 MDBuilder(Context).createUnlikelyBranchWeights());
}

Instruction *RuntimeBuilder::beginUsually(Value *Condition, const Twine &Name) {
  return beginIf(Condition, Name,
                 MDBuilder(Context).createLikelyBranchWeights());
}

Instruction *RuntimeBuilder::beginIf(Value *Condition, const Twine &Name,
                                     MDNode *Weights) {
  DebugLoc Location = getCurrentDebugLocation();
  Instruction *Join = &*GetInsertPoint();
  if (Join->getParent()->isEntryBlock()) {
    while (isa<AllocaInst>(Join) && cast<AllocaInst>(Join)->isStaticAlloca())
      Join = Join->getNextNode();
    hoistStaticAllocas(*Join->getFunction());
  }
  // Splitting off the part before keeps a run of splits in one block linear.
  BasicBlock *Tail = Join->getParent();
  Instruction *End = nullptr;
  if (Tail->hasAddressTaken()) {
    End = SplitBlockAndInsertIfThen(Condition, Join, false, Weights);
  } else {
    BasicBlock *Head = Tail->splitBasicBlockBefore(Join);
    Head->takeName(Tail);
    End = BranchInst::Create(
        Tail, BasicBlock::Create(Context, "", Tail->getParent(), Tail));
    Head->getTerminator()->eraseFromParent();
    SetInsertPoint(Head);
    CreateCondBr(Condition, End->getParent(), Tail, Weights);
  }
  End->getParent()->setName(Name);
  SetInsertPoint(End);
  SetCurrentDebugLocation(Location);
  return Join;
}

} // namespace stillpoint
