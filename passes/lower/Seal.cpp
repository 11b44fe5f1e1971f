// Finishes each function: takes out the plugin's stand-ins, asks for frames
// that can be walked, and records a hash of the body. Optimising a lowered
// function would lose roots, so one whose hash has changed is refused.

#include "Passes.h"
#include "support/Calls.h"
#include "support/Markers.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/StructuralHash.h"

using namespace llvm;

namespace stillpoint {

static std::string bodyHash(const Function &F) {
  return utohexstr(StructuralHash(F));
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
  F.removeFnAttr("ptrauth-returns");
  // Without one, a function that never returns saves no registers.
  if (!F.hasUWTable())
    F.setUWTableKind(UWTableKind::Default);
  F.addFnAttr(attribute::Lowered, bodyHash(F));
}

bool SealPass::transform(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    if (isLeafDeclaration(F) && !F.isIntrinsic())
      F.addFnAttr(attribute::Leaf);
    else if (isPending(F))
      seal(F);
    else if (isLowered(F) && !F.isDeclaration() &&
             F.getFnAttribute(attribute::Lowered).getValueAsString() !=
                 bodyHash(F))
      refuse(F, "it has been changed since it was lowered, which may have lost "
                "roots; optimise before -passes=stillpoint, not after");
  return true;
}

} // namespace stillpoint
