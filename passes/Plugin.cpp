// What opt, llc, clang and lld call when they load Stillpoint.so.

#include "Pipeline.h"
#include "emit/Strategy.h"
#include "emit/Switches.h"

#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

/// Returns false even after a refusal: llc would otherwise keep an empty
/// output.
static bool beforeCodeGeneration(Module &M, TargetMachine &Machine,
                                 CodeGenFileType, raw_pwrite_stream &) {
  stillpoint::runPipeline(M, Machine, "stillpoint");
  return false;
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  // The IR verifier asks for the strategy before any pipeline is built.
  stillpoint::registerStrategy();
  stillpoint::claimSwitches();
  return {LLVM_PLUGIN_API_VERSION, "Stillpoint", STILLPOINT_VERSION,
          stillpoint::extendPipelines, beforeCodeGeneration};
}
