#include "support/Runtime.h"
#include "support/Marks.h"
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

GlobalVariable *RuntimeBuilder::variable(StringRef Name, Type *T) {
  GlobalVariable *G = module().getOrInsertGlobal(Name, T);
  if (holdsRuntime(module()))
    G->setDSOLocal(true);
  return G;
}

static Value *registerName(LLVMContext &Context, StringRef Name) {
  return MetadataAsValue::get(
      Context, MDNode::get(Context, MDString::get(Context, Name)));
}

Value *RuntimeBuilder::readRegister(StringRef Name) {
  return CreateIntrinsic(Intrinsic::read_volatile_register, getInt64Ty(),
                         registerName(Context, Name));
}

Value *RuntimeBuilder::stackPointer() {
  return readRegister(module().getTargetTriple().isX86() ? "rsp" : "sp");
}

// A frame may resume on another thread after any call, and code generation
// would keep an ordinary thread-local address over it. So each access goes
// through a segment register or a volatile read of the thread pointer.
Value *RuntimeBuilder::threadAddress(ThreadField Field) {
  constexpr unsigned GsAddressSpace = 256;
  constexpr unsigned FsAddressSpace = 257;
  constexpr uint64_t TebTlsBlocks = 0x58;
  const Triple &Target = module().getTargetTriple();
  auto Bytes = static_cast<uint64_t>(Field);

  Value *Offset = nullptr;
  if (Target.isOSWindows() ||
      Settings::of(module()).Runtime == RuntimePlace::OtherImage) {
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
    if (Target.isX86() || Target.isOSDarwin())
      return offset(State, Bytes);
    Offset = CreatePtrDiff(
        getInt8Ty(), State,
        CreateIntrinsic(getPtrTy(), Intrinsic::thread_pointer, {}));
  }

  Offset = CreateAdd(Offset, getInt64(Bytes));
  if (Target.isOSWindows()) {
    Value *Blocks = CreateLoad(
        getPtrTy(),
        CreateIntToPtr(getInt64(TebTlsBlocks), getPtrTy(GsAddressSpace)),
        /*isVolatile=*/true);
    Value *Index =
        CreateLoad(getInt32Ty(), variable("_tls_index", getInt32Ty()));
    return CreatePtrAdd(
        CreateLoad(getPtrTy(), CreateGEP(getPtrTy(), Blocks, Index)), Offset);
  }
  if (Target.isX86())
    return CreateIntToPtr(Offset, getPtrTy(FsAddressSpace));
  return CreateIntToPtr(CreateAdd(readRegister("tpidr_el0"), Offset),
                        getPtrTy());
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
  return CreateStore(V, threadAddress(Field));
}

FunctionType *RuntimeBuilder::typeFor(ArrayRef<Value *> Arguments) {
  return FunctionType::get(
      getVoidTy(),
      map_to_vector(Arguments, [](Value *V) { return V->getType(); }), false);
}

Function *RuntimeBuilder::declare(StringRef Name, FunctionType *Type) {
  auto *F =
      cast<Function>(module().getOrInsertFunction(Name, Type).getCallee());
  if (holdsRuntime(module()))
    F->setDSOLocal(true);
  return F;
}

CallInst *RuntimeBuilder::callLeaf(StringRef Name,
                                   ArrayRef<Value *> Arguments) {
  Function *F = declare(Name, typeFor(Arguments));
  F->addFnAttr(attribute::Leaf);
  F->setDoesNotThrow();
  return CreateCall(typeFor(Arguments), F, Arguments);
}

CallInst *RuntimeBuilder::callDescribed(StringRef Name,
                                        ArrayRef<Value *> Arguments) {
  CallInst *Call = CreateCall(declare(Name, typeFor(Arguments)), Arguments);
  Call->addFnAttr(Attribute::get(Context, attribute::Leaf));
  return Call;
}

Function *RuntimeBuilder::declareStub(StringRef Name, FunctionType *Type) {
  Function *F = declare(Name, Type);
  F->setCallingConv(CallingConv::PreserveMost);
  // The dynamic linker's resolver would not keep the registers.
  if (!F->isDSOLocal())
    F->addFnAttr(Attribute::NonLazyBind);
  return F;
}

CallInst *RuntimeBuilder::callLeafStub(StringRef Name,
                                       ArrayRef<Value *> Arguments) {
  declareStub(Name, typeFor(Arguments));
  CallInst *Call = callLeaf(Name, Arguments);
  Call->setCallingConv(CallingConv::PreserveMost);
  return Call;
}

CallInst *RuntimeBuilder::callSafepointStub(StringRef Name,
                                            ArrayRef<Value *> Arguments) {
  Function *F = declareStub(Name, typeFor(Arguments));
  F->addFnAttr(attribute::Managed);
  CallInst *Call = CreateCall(F, Arguments);
  Call->setCallingConv(CallingConv::PreserveAll);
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
