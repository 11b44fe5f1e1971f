// The conservative mode finds roots with no help, so all that is left is to
// refuse what runtime/conservative does not offer.

#include "Passes.h"
#include "support/Layouts.h"
#include "support/Settings.h"

using namespace llvm;

namespace stillpoint {

static bool isOnBoehm(StringRef Name) {
  return is_contained({"still_alloc", "still_alloc_tagged",
                       "still_alloc_object", "still_alloc_fixed", "still_tag",
                       "still_ref_count", "still_identity_hash",
                       "still_collect", "still_collect_minor", "still_raise",
                       "still_caught", "still_on_uncaught", "still_personality",
                       "still_spawn", "still_usable_cores", "still_wait",
                       "still_wake", "still_run_on_stack"},
                      Name);
}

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
    if (F.isDeclaration() && !F.use_empty() &&
        F.getName().starts_with("still_") && !isOnBoehm(F.getName()))
      Refuse(F.getName() + (F.getName() == "still_handle_pin"
                                ? ", which coroutines use"
                                : ""));
  for (GlobalVariable &Global : M.globals())
    if (Global.isThreadLocal() && isRootGlobal(Global))
      Refuse("the thread-local references in " + describe(Global));
  return false;
}

} // namespace stillpoint
