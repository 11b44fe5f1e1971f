// Refuses input that cannot be made right. docs/refusals.md has the list.

#include "analysis/Places.h"
#include "check/Checks.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Library.h"
#include "support/Passes.h"
#include "support/RuntimeFunctions.h"
#include "support/Settings.h"

#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

namespace stillpoint {

static bool hasMisalignedReference(Type *T, const DataLayout &DL) {
  return any_of(referenceRuns(T, DL, 2), [](const ReferenceRun &Run) {
    return Run.Offset % WordBytes != 0 || Run.Stride % WordBytes != 0;
  });
}

static constexpr StringLiteral Misaligned =
    " holds a misaligned reference; keep references at multiples of 8 bytes";

static void checkConvention(Instruction &Where, CallingConv::ID Convention) {
  if (!TargetInfo::of(*Where.getModule()).supports(Convention))
    refuse(Where, "frames of calling convention " + Twine(Convention) +
                      " cannot be walked; use ccc, fastcc or tailcc");
}

/// \p Code is a function or a call.
template <typename T>
static void checkRegisterRules(T &Code, const Module &M,
                               AttributeList Attributes) {
  for (StringRef Name : TargetInfo::of(M).UnsupportedAttributes) {
    const Attribute::AttrKind Kind = Attribute::getAttrKindFromName(Name);
    if (Kind == Attribute::None ? Attributes.hasFnAttr(Name)
                                : Attributes.hasFnAttr(Kind))
      return refuse(Code,
                    "a safepoint cannot treat registers as '" + Name +
                        "' requires; move the code that has it to a file that "
                        "is not managed, behind an ordinary function");
  }
}

static void checkRuntimeCall(CallBase &Call) {
  const RuntimeFunctionInfo *Named =
      RuntimeFunctionInfo::declaredBy(Call.getCalledOperand());
  // Another collector's runtime is free to use our names.
  if (!Named || RuntimeFunctionInfo::calledBy(&Call) ||
      Settings::of(*Call.getModule()).isTablesOnly())
    return;
  std::string Wanted;
  raw_string_ostream(Wanted) << *Named->Type.type(Call.getContext());
  refuse(Call, describe(Call) + " has the wrong type; declare it as " + Wanted);
}

static void checkInstruction(Instruction &I) {
  Function &F = *I.getFunction();
  if (I.getType()->isScalableTy() && holdsReferences(I.getType()))
    refuse(I, describe(I) + " is a scalable vector of references, which has no "
                            "fixed place in a frame; use a fixed-width vector");
  if (auto *Variable = dyn_cast<AllocaInst>(&I))
    if (hasMisalignedReference(Variable->getAllocatedType(), F.getDataLayout()))
      refuse(I, describe(I) + Misaligned);
  if (auto *Store = dyn_cast<StoreInst>(&I);
      Store && holdsReferences(Store->getValueOperand()->getType()))
    if (auto *Variable =
            dyn_cast<AllocaInst>(objectOf(Store->getPointerOperand()));
        Variable && Variable->getAllocatedType()->isScalableTy())
      refuse(I,
             "a reference is stored in the scalable variable " +
                 describe(*Variable) +
                 ", which has no fixed place in a frame; give it a fixed size");
  if (isa<ResumeInst>(I) && usesFastExceptions(F))
    refuse(I, "still_personality has no resume; call still_raise with what "
              "still_caught returned");
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return;
  if (Call->getCallingConv() != F.getCallingConv())
    checkConvention(I, Call->getCallingConv());
  checkLibraryCall(*Call);
  const auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
  checkRuntimeCall(*Call);
  if (isSafepoint(I)) {
    checkRegisterRules(I, *F.getParent(), Call->getAttributes());
    if (Callee && Callee->isDeclaration())
      checkRegisterRules(I, *F.getParent(), Callee->getAttributes());
  }
  if (Call->getAttributes().hasAttrSomewhere(Attribute::SwiftError))
    refuse(I,
           describe(I) +
               " passes swifterror, whose register no statepoint or transition "
               "keeps; return the error, or pass its address plainly");
  if (Call->getIntrinsicID() == Intrinsic::localescape)
    refuse(I, "llvm.localescape gives other functions a frame's variables "
              "behind the collector's back; pass their addresses");
  if (auto *Start = dyn_cast<VAStartInst>(Call);
      Start && isReference(Start->getArgList()))
    refuse(I, "a va_list points into the frame, so it cannot be in an object; "
              "start it in a variable");
  if (F.hasFnAttribute(attribute::Leaf) && Callee &&
      !Call->hasFnAttr(attribute::Leaf) && !isLeafDeclaration(*Callee) &&
      (isManaged(*Callee) ||
       callsRuntimeFunctionThat(Call, RuntimeFunctionInfo::Allocates |
                                          RuntimeFunctionInfo::Collects)))
    refuse(I, "it is marked as a leaf, but " + describe(I) +
                  " may collect; remove the mark, or mark the callee too");
}

namespace {

/// Finds the features that a function's processor has, implied ones included.
class FeatureChecker {
public:
  void check(Function &F) {
    Attribute Features = F.getFnAttribute("target-features");
    if (!Features.isValid() ||
        !Checked.insert(Features.getValueAsString()).second)
      return;
    const Triple &Target = F.getParent()->getTargetTriple();
    std::string Unused;
    const llvm::Target *Backend = TargetRegistry::lookupTarget(Target, Unused);
    if (!Backend)
      return;
    const std::unique_ptr<MCSubtargetInfo> Processor(
        Backend->createMCSubtargetInfo(Target, "",
                                       Features.getValueAsString()));
    for (const SubtargetFeatureKV &Feature :
         Processor->getEnabledProcessorFeatures())
      if (is_contained(TargetInfo::of(*F.getParent()).UnsupportedFeatures,
                       Feature.Key))
        return refuse(
            F,
            Twine(
                "LLVM cannot emit a statepoint under the processor feature '") +
                Feature.Key + "'; compile managed code without it");
  }

private:
  DenseSet<StringRef> Checked;
};

} // namespace

static void checkManaged(Function &F) {
  if (F.hasPersonalityFn() &&
      isFuncletEHPersonality(classifyEHPersonality(F.getPersonalityFn()))) {
    refuse(F, "funclet exception handling is not supported; use landingpad, as "
              "the x86_64-w64-windows-gnu target does");
    return;
  }
  if (F.hasFnAttribute(Attribute::SanitizeAddress) ||
      F.hasFnAttribute(Attribute::SanitizeHWAddress) ||
      F.hasFnAttribute(Attribute::SanitizeMemory) ||
      F.hasFnAttribute(Attribute::SanitizeMemTag) ||
      F.hasFnAttribute(Attribute::SafeStack) ||
      F.hasFnAttribute(Attribute::ShadowCallStack) ||
      F.hasFnAttribute("split-stack"))
    refuse(F, "this sanitizer or stack option keeps part of a frame elsewhere; "
              "compile managed code without it");
  for (Argument &A : F.args())
    if (A.getType()->isScalableTy() && holdsReferences(A.getType()))
      refuse(F, describe(A) + " is a scalable vector of references, which has "
                              "no fixed place in a frame; use a fixed-width "
                              "vector");
  if (RegisterCount Result;
      F.getCallingConv() == CallingConv::Cold &&
      TargetInfo::of(*F.getParent()).ColdConventionLosesResults &&
      !F.getReturnType()->isVoidTy() &&
      (!countRegisters(Result, F.getReturnType(), F.getDataLayout()) ||
       Result.Floats > 0 || Result.Integers > 1))
    refuse(F, "LLVM overwrites this result of a coldcc function as it restores "
              "registers; use preserve_mostcc");
  if (F.getAttributes().hasAttrSomewhere(Attribute::SwiftError))
    refuse(F, "it takes swifterror, whose register no statepoint or transition "
              "keeps; return the error, or take its address plainly");
  checkRegisterRules(F, *F.getParent(), F.getAttributes());
  checkConvention(F.front().front(), F.getCallingConv());
  for (Instruction &I : instructions(F))
    checkInstruction(I);
}

static void checkLibraryReplacement(Function &F) {
  for (CallBase *Call : callsIn(F))
    if (callsRuntimeFunctionThat(Call, RuntimeFunctionInfo::Allocates |
                                           RuntimeFunctionInfo::Collects))
      return refuse(*Call,
                    "it has the name and prototype of a C library function, "
                    "whose callers expect no collection, but " +
                        describe(*Call) +
                        " may collect; rename it, or make it internal");
}

/// Native code may hand on an argument, which its caller pins, or a result.
static void checkUnmanaged(Function &F) {
  auto Refuse = [&](Instruction &I, Value &Reference) {
    refuse(I, "it is not managed, but uses the reference " +
                  describeValue(Reference) +
                  "; add gc \"stillpoint\", or in C include "
                  "<stillpoint/gc.h>");
  };
  for (Argument &A : F.args())
    if (holdsReferences(A.getType()))
      for (User *U : A.users())
        if (!isa<CallBase>(U) || isa<IntrinsicInst>(U))
          return Refuse(*cast<Instruction>(U), A);
  for (Instruction &I : instructions(F))
    if (holdsReferences(I.getType()) && !I.use_empty() &&
        !(isa<CallInst>(I) && I.hasOneUse() &&
          I.user_back() == I.getNextNode() && isa<ReturnInst>(I.user_back())))
      return Refuse(I, I);
}

bool CheckPass::transform(Module &M, ModuleAnalysisManager &Analyses) {
  SmallVector<Function *> Fresh = freshFunctions(M);
  for (GlobalVariable &Global : M.globals())
    if (isRootGlobal(Global) && Global.getValueType()->isSized() &&
        hasMisalignedReference(Global.getValueType(), M.getDataLayout()))
      refuseAtFirstUse(Global, describe(Global) + Misaligned);
  for (Function &F : M)
    if (!isManaged(F) && !F.hasFnAttribute(attribute::Prepared) &&
        !F.hasFnAttribute(attribute::Leaf))
      checkUnmanaged(F);
  if (Fresh.empty())
    return false;
  for (StringRef Flag : TargetInfo::of(M).UnsupportedFlags)
    if (M.getModuleFlag(Flag))
      refuse(M, "LLVM cannot emit calls of native code under the module flag " +
                    Flag + "; compile managed code without it");
  FeatureChecker Features;
  for (Function *F : Fresh) {
    Features.check(*F);
    if (replacesLibraryLeaf(*F, functionAnalyses(M, Analyses)))
      checkLibraryReplacement(*F);
    checkManaged(*F);
  }
  return false;
}

} // namespace stillpoint
