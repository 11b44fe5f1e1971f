// The conservative mode finds roots with no help, so all that is left is to
// refuse what runtime/conservative does not offer.

#include "support/Layouts.h"
#include "support/Passes.h"
#include "support/RuntimeFunctions.h"
#include "support/Settings.h"

using namespace llvm;

namespace stillpoint {

bool CheckConservativePass::transform(Module &M, ModuleAnalysisManager &) {
  auto Refuse = [&](const Twine &What) {
    refuse(M, "the conservative mode does not support " + What +
                  "; choose another way of finding roots");
  };
  const Triple &Target = M.getTargetTriple();
  if (!Target.isOSLinux())
    Refuse("the target " + Target.str());
  if (Settings::of(M).Encoding.Kind == STILL_ENCODING_NAN_BOX)
    Refuse("NaN boxes");
  for (Function &F : M)
    if (const RuntimeFunctionInfo *Used = RuntimeFunctionInfo::declaredBy(&F);
        Used && !F.use_empty() && !Used->has(RuntimeFunctionInfo::OnBoehm))
      Refuse(F.getName() + (Used->Which == RuntimeFunction::still_handle_pin
                                ? ", which coroutines use"
                                : ""));
  for (GlobalVariable &Global : M.globals())
    if (Global.isThreadLocal() && isRootGlobal(Global))
      Refuse("the thread-local references in " + describe(Global));
  return false;
}

} // namespace stillpoint
