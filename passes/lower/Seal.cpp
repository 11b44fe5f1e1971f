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

/// The stubs keep only the low 128 bits of a vector register. This waits for
/// the last tool, which may be the first to know the processor.
static bool narrowStubConventions(Function &F,
                                  FunctionAnalysisManager &Analyses) {
  constexpr unsigned DoublesInWideVector = 4;
  if (!TargetInfo::of(*F.getParent()).PreserveAllWidens ||
      !Analyses.getResult<TargetIRAnalysis>(F).isTypeLegal(FixedVectorType::get(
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
  for (Function &F : M)
    if (isLowered(F) && !F.isDeclaration())
      Changed |= narrowStubConventions(F, functionAnalyses(M, Analyses));
  return Changed;
}

} // namespace stillpoint
