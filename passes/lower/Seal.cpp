// Finishes each function: takes out the plugin's stand-ins, asks for frames
// that can be walked, and records a hash of the body. Optimising a lowered
// function would lose roots, so one whose hash has changed is refused.

#include "support/Calls.h"
#include "support/Markers.h"
#include "support/Passes.h"
#include "support/RuntimeFunctions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Statepoint.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace stillpoint {

/// Arithmetic may be simplified, but no access or call may go or move.
static std::string bodyHash(const Function &F) {
  SmallVector<uint8_t> Shape;
  for (const BasicBlock &Block : F) {
    for (const Instruction &I : Block)
      if (isa<AllocaInst>(I) || I.mayReadOrWriteMemory())
        Shape.push_back(I.getOpcode());
    Shape.push_back(0);
  }
  return utohexstr(xxh3_64bits(Shape));
}

/// The stubs keep only the low 128 bits of a vector register.
static bool narrowStubConventions(Function &F,
                                  const TargetTransformInfo &Processor) {
  constexpr unsigned DoublesInWideVector = 4;
  if (!TargetInfo::of(*F.getParent()).PreserveAllWidens ||
      !Processor.isTypeLegal(FixedVectorType::get(
          Type::getDoubleTy(F.getContext()), DoublesInWideVector)))
    return false;
  bool Changed = false;
  for (CallBase *Call : callsIn(F)) {
    auto *Statepoint = dyn_cast<GCStatepointInst>(Call);
    Value *Callee = Statepoint ? Statepoint->getActualCalledOperand()
                               : Call->getCalledOperand();
    if (Call->getCallingConv() == CallingConv::PreserveAll &&
        RuntimeFunctionInfo::declaredBy(Callee)) {
      Call->setCallingConv(CallingConv::PreserveMost);
      Changed = true;
    }
  }
  return Changed;
}

/// Any vector may be spilled from a scalable register, and then the frame has
/// no size that a table could give.
static bool addFramePointer(Function &F, const TargetTransformInfo &Processor) {
  constexpr StringLiteral Name = "frame-pointer";
  if (!Processor.supportsScalableVectors() ||
      is_contained({"all", "non-leaf"},
                   F.getFnAttribute(Name).getValueAsString()))
    return false;
  F.addFnAttr(Name, "non-leaf");
  return true;
}

/// Lowering puts a test before a call, and passes on arguments that were
/// unused. LLVM can do neither with these types.
static void checkArguments(Function &F, const TargetTransformInfo &Processor) {
  Type *OneBitMask = FixedVectorType::get(Type::getInt1Ty(F.getContext()), 1);
  for (CallBase *Call : callsIn(F)) {
    if (!isa<GCStatepointInst>(Call) &&
        (isa<IntrinsicInst>(Call) || Call->isInlineAsm()))
      continue;
    for (Value *Argument : Call->args()) {
      Type *T = Argument->getType();
      if (T->isScalableTy() && !Processor.supportsScalableVectors())
        return refuse(*Call,
                      "it passes a scalable vector, which its processor lacks; "
                      "give it \"target-features\" that have them");
      if (T == OneBitMask && Processor.isTypeLegal(T))
        return refuse(
            *Call,
            "LLVM cannot pass <1 x i1> from a mask register; pass an i1");
    }
  }
}

static void seal(Function &F) {
  // Any of these functions may now write any frame and move any object.
  AttributeMask Untrue;
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoSync, Attribute::NoFree,
        Attribute::Speculatable, Attribute::AlwaysInline})
    Untrue.addAttribute(Kind);
  for (CallBase *Call : callsIn(F)) {
    if (isAmbiguityMarker(Call))
      Call->eraseFromParent();
    else if (isHiddenWrite(Call))
      revealWrite(*cast<CallInst>(Call));
    else if (isSafepoint(*Call))
      Call->removeFnAttrs(Untrue);
  }
  F.removeFnAttrs(Untrue);
  F.addFnAttr(Attribute::NoInline);
  F.addFnAttr("nooutline");
  // A watermark replaces return addresses.
  F.removeFnAttr("sign-return-address");
  F.removeFnAttr("sign-return-address-key");
  F.removeFnAttr("ptrauth-returns");
  // Without one, a function that never returns saves no registers.
  if (!F.hasUWTable())
    F.setUWTableKind(UWTableKind::Default);
  F.addFnAttr(attribute::Lowered, bodyHash(F));
}

bool SealPass::transform(Module &M, ModuleAnalysisManager &Analyses) {
  bool Changed = any_of(M, isPending);
  for (Function &F : M)
    if (isPending(F))
      seal(F);
    else if (isLowered(F) && !F.isDeclaration() &&
             F.getFnAttribute(attribute::Lowered).getValueAsString() !=
                 bodyHash(F))
      refuse(F, "it has been changed since it was lowered, which may have lost "
                "roots; optimise before -passes=stillpoint, not after");
  // The last tool may be the first to know the processor, so each does these.
  for (Function &F : M)
    if (isLowered(F) && !F.isDeclaration()) {
      const TargetTransformInfo &Processor =
          functionAnalyses(M, Analyses).getResult<TargetIRAnalysis>(F);
      Changed |= narrowStubConventions(F, Processor);
      Changed |= addFramePointer(F, Processor);
      if (!wasRefused(M))
        checkArguments(F, Processor);
    }
  return Changed;
}

} // namespace stillpoint
