#include "lower/Glue.h"
#include "support/Calls.h"
#include "support/Marks.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stillpoint {

static Signature signatureIn(const Function &F, FunctionType *Type,
                             CallingConv::ID Convention,
                             AttributeList Attributes) {
  return {Type,
          Convention,
          Attributes,
          F.getFnAttribute("target-cpu"),
          F.getFnAttribute("target-features"),
          F.getFnAttribute("min-legal-vector-width")};
}

Signature Signature::of(const CallBase &Call) {
  Signature Theirs = signatureIn(
      *Call.getFunction(), Call.getFunctionType(), Call.getCallingConv(),
      abiAttributes(Call.getContext(), Call.getAttributes(), Call.arg_size()));
  if (auto Check = Call.getOperandBundle(LLVMContext::OB_kcfi))
    Theirs.CheckedType = Check->Inputs.front();
  return Theirs;
}

Signature Signature::of(const Function &F) {
  return signatureIn(
      F, F.getFunctionType(), F.getCallingConv(),
      abiAttributes(F.getContext(), F.getAttributes(), F.arg_size()));
}

Signature Signature::fixed(ArrayRef<llvm::Type *> Arguments) const {
  Signature Fixed = *this;
  Fixed.Type = FunctionType::get(Type->getReturnType(), Arguments, false);
  for (unsigned I = 0; I < Arguments.size(); ++I)
    if (Attributes.hasParamAttr(I, Attribute::ByVal))
      Fixed.Attributes =
          Fixed.Attributes.removeParamAttributes(Type->getContext(), I);
  return Fixed;
}

SmallVector<OperandBundleDef, 1> Signature::bundles() const {
  if (!CheckedType)
    return {};
  return {OperandBundleDef("kcfi", CheckedType)};
}

Signature::Key Signature::key() const {
  return {Type,
          Convention,
          Attributes.getRawPointer(),
          Processor.getRawPointer(),
          Features.getRawPointer(),
          VectorWidth.getRawPointer(),
          CheckedType};
}

GlueBuilder::GlueBuilder(Module &M, const Signature &Own, const Twine &Name)
    : RuntimeBuilder(M.getContext()) {
  Function *F = createFunction(M, Own.Type, Name);
  F->setCallingConv(Own.Convention);
  F->setAttributes(Own.Attributes.addFnAttributes(
      Context, AttrBuilder(Context, F->getAttributes().getFnAttrs())));
  for (Attribute Target : {Own.Processor, Own.Features, Own.VectorWidth})
    if (Target.isValid())
      F->addFnAttr(Target);
  F->setGC(StrategyName.str());
  F->addFnAttr(attribute::Glue);
  F->addFnAttr(attribute::Managed);
  SetInsertPoint(BasicBlock::Create(Context, "", F));
}

SmallVector<Value *> GlueBuilder::arguments() const {
  return SmallVector<Value *>(make_pointer_range(function()->args()));
}

static void passAs(CallBase &Call, const Signature &Theirs) {
  Call.setCallingConv(Theirs.Convention);
  Call.setAttributes(Theirs.Attributes);
}

static void returnResult(IRBuilder<> &B, CallBase &Call) {
  if (Call.getType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(&Call);
}

void GlueBuilder::forwardAndReturn(const Signature &Theirs, Value *Callee,
                                   function_ref<void(Value *)> Cleanup) {
  Function *F = function();
  F->setPersonalityFn(cast<Constant>(
      module()
          .getOrInsertFunction(module().getTargetTriple().isOSWindows()
                                   ? "still_glue_personality"
                                   : "__gcc_personality_v0",
                               FunctionType::get(getInt32Ty(), true))
          .getCallee()));
  auto *Returned = BasicBlock::Create(Context, "returned", F);
  auto *Unwound = BasicBlock::Create(Context, "unwound", F);
  // pthread_exit unwinds even functions that promise not to.
  if (auto *Known = dyn_cast<Function>(Callee))
    Known->removeFnAttr(Attribute::NoUnwind);
  InvokeInst *Call = CreateInvoke(Theirs.Type, Callee, Returned, Unwound,
                                  arguments(), Theirs.bundles());
  passAs(*Call, Theirs);
  Call->addFnAttr(Attribute::NoBuiltin);

  SetInsertPoint(Unwound);
  LandingPadInst *Pad =
      CreateLandingPad(StructType::get(getPtrTy(), getInt32Ty()), 0);
  Pad->setCleanup(true);
  SetInsertPoint(CreateResume(Pad));
  Cleanup(nullptr);

  SetInsertPoint(Returned);
  returnResult(*this, *Call);
  SetInsertPoint(Returned->getTerminator());
  Cleanup(Call);
}

CallInst *returnCallOf(IRBuilder<> &B, const Signature &Theirs, Value *Callee,
                       ArrayRef<Value *> Arguments) {
  CallInst *Call =
      B.CreateCall(Theirs.Type, Callee, Arguments, Theirs.bundles());
  passAs(*Call, Theirs);
  returnResult(B, *Call);
  return Call;
}

} // namespace stillpoint
