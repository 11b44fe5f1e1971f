// Refuses input that cannot be made right. docs/refusals.md has the list.

#include "Passes.h"
#include "prepare/Steps.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Origins.h"
#include "support/Places.h"
#include "support/Settings.h"

#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stillpoint {

static bool isSupported(const Triple &Target) {
  if (Target.getArch() == Triple::x86_64)
    return !Target.isX32();
  return Target.getArch() == Triple::aarch64 && !Target.isOSWindows() &&
         !Target.isArm64e() && Target.getEnvironment() != Triple::GNUILP32;
}

static bool hasMisalignedReference(Type *T, const DataLayout &DL) {
  return any_of(referenceRuns(T, DL, 2), [](const ReferenceRun &Run) {
    return Run.Offset % WordBytes != 0 || Run.Stride % WordBytes != 0;
  });
}

static constexpr StringLiteral Misaligned =
    " holds a misaligned reference; keep references at multiples of 8 bytes";

static void checkConvention(Instruction &Where, CallingConv::ID Convention) {
  if (is_contained({CallingConv::SwiftTail, CallingConv::X86_INTR,
                    CallingConv::AnyReg, CallingConv::CXX_FAST_TLS},
                   Convention))
    refuse(Where, "frames of calling convention " + Twine(Convention) +
                      " cannot be walked; use ccc, fastcc or tailcc");
}

static void checkInstruction(Instruction &I) {
  Function &F = *I.getFunction();
  if (I.getType()->isScalableTy() && holdsReferences(I.getType()))
    refuse(I, describe(I) + " is a scalable vector of references, which has no "
                            "fixed place in a frame; use a fixed-width vector");
  if (auto *Variable = dyn_cast<AllocaInst>(&I))
    if (hasMisalignedReference(Variable->getAllocatedType(), F.getDataLayout()))
      refuse(I, describe(I) + Misaligned);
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
  if (is_contained({"still_alloc", "still_alloc_tagged", "still_alloc_object"},
                   calleeName(Call)) &&
      !Allocation::match(Call) && !Settings::of(*F.getParent()).isTablesOnly())
    refuse(I, describe(I) + " has the wrong type; it returns ptr addrspace(1), "
                            "and its numbers are i64");
  if (F.hasFnAttribute(attribute::Leaf) && Callee &&
      !Call->hasFnAttr(attribute::Leaf) && !isLeafDeclaration(*Callee) &&
      (isManaged(*Callee) || Callee->getName().starts_with("still_alloc") ||
       Callee->getName().starts_with("still_collect")))
    refuse(I, "it is marked as a leaf, but " + describe(I) +
                  " may collect; remove the mark, or mark the callee too");
}

static void checkManaged(Function &F, const QuietFunctions &Quiet,
                         Origins *Sources) {
  if (F.hasPersonalityFn() &&
      isFuncletEHPersonality(classifyEHPersonality(F.getPersonalityFn()))) {
    refuse(F, "funclet exception handling is not supported; use landingpad, as "
              "the x86_64-w64-windows-gnu target does");
    return;
  }
  if (F.hasFnAttribute(Attribute::SanitizeAddress) ||
      F.hasFnAttribute(Attribute::SanitizeHWAddress) ||
      F.hasFnAttribute(Attribute::SanitizeMemory) ||
      F.hasFnAttribute(Attribute::SafeStack) || F.hasFnAttribute("split-stack"))
    refuse(F, "this sanitizer or stack option moves variables out of the "
              "frame; compile managed code without it");
  if (StringRef Features =
          F.getFnAttribute("target-features").getValueAsString();
      Features.contains("+retpoline") || Features.contains("+lvi-cfi"))
    refuse(F, "LLVM cannot send a statepoint through an indirect-branch thunk; "
              "compile managed code without retpolines");
  for (Argument &A : F.args())
    if (A.getType()->isScalableTy() && holdsReferences(A.getType()))
      refuse(F, describe(A) + " is a scalable vector of references, which has "
                              "no fixed place in a frame; use a fixed-width "
                              "vector");
  if (RegisterCount Result;
      F.getCallingConv() == CallingConv::Cold &&
      F.getParent()->getTargetTriple().isX86() &&
      !F.getReturnType()->isVoidTy() &&
      (!Result.add(F.getReturnType(), F.getDataLayout()) || Result.Floats > 0 ||
       Result.Integers > 1))
    refuse(F, "LLVM overwrites this result of a coldcc function as it restores "
              "registers; use preserve_mostcc");
  checkConvention(F.front().front(), F.getCallingConv());
  for (Instruction &I : instructions(F))
    checkInstruction(I);
  checkAddresses(F, Quiet, Sources);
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

bool CheckPass::transform(Module &M, ModuleAnalysisManager &) {
  SmallVector<Function *> Fresh = freshFunctions(M);
  if (!isSupported(M.getTargetTriple())) {
    if (!Fresh.empty())
      refuse(*Fresh.front(),
             "the target '" + M.getTargetTriple().str() +
                 "' is not supported; use x86-64 (ELF, Mach-O or COFF) or "
                 "AArch64 (ELF or Mach-O)");
    return false;
  }
  if (!Fresh.empty() &&
      M.getDataLayout().getPointerSize(ReferenceAddressSpace) != WordBytes) {
    refuse(*Fresh.front(), "the data layout does not give a reference 64 bits; "
                           "remove its p1 entry");
    return false;
  }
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
  QuietFunctions Quiet(M);
  Origins Sources(M);
  for (Function *F : Fresh)
    checkManaged(*F, Quiet,
                 M.getFunction("still_alloc_fixed") ? &Sources : nullptr);
  if (!wasRefused(M))
    checkStores(M);
  return false;
}

} // namespace stillpoint
