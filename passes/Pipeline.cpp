// A module is prepared before LLVM optimises it, and lowered as late as can be:
// after linking, and just before code generation. Both steps skip functions
// that have had them, so any chain of tools gives the same result.

#include "Pipeline.h"
#include "Passes.h"
#include "emit/Strategy.h"
#include "support/Layouts.h"
#include "support/Settings.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace stillpoint {

static cl::opt<bool> VerifyLowered("stillpoint-verify", cl::Hidden,
                                   cl::desc("Verify the IR after lowering"));

template <typename... Pass>
static void addFunctionPasses(ModulePassManager &Passes) {
  FunctionPassManager Each;
  (Each.addPass(Pass()), ...);
  Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Each)));
}

static void addPreparation(ModulePassManager &Passes) {
  Passes.addPass(AdoptPass());
  Passes.addPass(RecoverReferencesPass());
  Passes.addPass(PinUntypedPass());
  Passes.addPass(CheckPass());
  Passes.addPass(SplitCoroutinesPass());
  Passes.addPass(ProtectPass());
}

static void addLowering(ModulePassManager &Passes, const Settings &Chosen) {
  addFunctionPasses<RecheckStoresPass>(Passes);
  if (Chosen.isTablesOnly()) {
    Passes.addPass(InferLeavesPass());
    addFunctionPasses<RepairAddressesPass>(Passes);
    Passes.addPass(LowerTailCallsPass());
    addFunctionPasses<RootStackObjectsPass, KeepRootsPass>(Passes);
  } else if (Chosen.Roots == STILL_ROOTS_CONSERVATIVE) {
    Passes.addPass(CheckConservativePass());
    addFunctionPasses<SinkAllocationsPass, LowerExceptionsPass,
                      InlineHeadersPass>(Passes);
    Passes.addPass(LowerTailCallsPass());
    Passes.addPass(GuardEntriesPass());
  } else {
    addFunctionPasses<SinkAllocationsPass, LowerExceptionsPass>(Passes);
    Passes.addPass(PlacePollsPass());
    Passes.addPass(InferLeavesPass());
    addFunctionPasses<RepairAddressesPass, InlineAllocationsPass,
                      InlineHeadersPass, InsertBarriersPass, GuardJumpsPass>(
        Passes);
    Passes.addPass(LowerTailCallsPass());
    Passes.addPass(WrapNativeCallsPass());
    addFunctionPasses<RootStackObjectsPass, KeepRootsPass>(Passes);
    if (Chosen.Roots == STILL_ROOTS_SHADOW)
      Passes.addPass(LinkShadowStackPass());
    Passes.addPass(GuardEntriesPass());
  }
  if (Chosen.Heap != Collector::OCaml)
    Passes.addPass(RegisterModulePass());
  Passes.addPass(SealPass());
  if (VerifyLowered)
    Passes.addPass(VerifierPass());
}

static void discardBody(Function &F) {
  F.dropAllReferences();
  F.clearGC();
  F.setAttributes({});
  F.setCallingConv(CallingConv::C);
  new UnreachableInst(F.getContext(),
                      BasicBlock::Create(F.getContext(), "", &F));
}

namespace {

/// All that is left to do to a module.
struct LowerPass : PassInfoMixin<LowerPass> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    ModulePassManager Prepare;
    addPreparation(Prepare);
    Prepare.addPass(ReleasePass());
    Prepare.run(M, Analyses);
    for (Function &F : M)
      if (F.hasAvailableExternallyLinkage() && isManaged(F))
        F.deleteBody();

    ModulePassManager Lower;
    addLowering(Lower, Settings::of(M));
    Lower.run(M, Analyses);
    // The tool goes on to generate code before it reports failure.
    if (wasRefused(M))
      for (Function &F : M)
        if (!F.isDeclaration())
          discardBody(F);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

} // namespace

static bool parsePass(StringRef Name, ModulePassManager &Passes,
                      ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "stillpoint") {
    Passes.addPass(LowerPass());
    return true;
  }
  if (Name == "stillpoint-prepare") {
    addPreparation(Passes);
    return true;
  }
#define MODULE_PASS(NAME, CLASS)                                               \
  if (Name == (NAME)) {                                                        \
    Passes.addPass(CLASS());                                                   \
    return true;                                                               \
  }
#define FUNCTION_PASS(NAME, CLASS)                                             \
  if (Name == (NAME)) {                                                        \
    addFunctionPasses<CLASS>(Passes);                                          \
    return true;                                                               \
  }
#include "Passes.def"
  return false;
}

static bool parseFunctionPass(StringRef Name, FunctionPassManager &Passes,
                              ArrayRef<PassBuilder::PipelineElement>) {
#define FUNCTION_PASS(NAME, CLASS)                                             \
  if (Name == (NAME)) {                                                        \
    Passes.addPass(CLASS());                                                   \
    return true;                                                               \
  }
#include "Passes.def"
  return false;
}

void extendPipelines(PassBuilder &Builder) {
  registerStrategy();
  Builder.registerPipelineParsingCallback(parsePass);
  Builder.registerPipelineParsingCallback(parseFunctionPass);

  auto Prepare = [](ModulePassManager &Passes, OptimizationLevel) {
    addPreparation(Passes);
  };
  Builder.registerPipelineStartEPCallback(Prepare);
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(SimplifyPass());
      });
  Builder.registerOptimizerEarlyEPCallback([](ModulePassManager &Passes,
                                              OptimizationLevel Level,
                                              ThinOrFullLTOPhase Phase) {
    if (Level.getSpeedupLevel() < 2 ||
        Phase == ThinOrFullLTOPhase::ThinLTOPreLink)
      return;
    Passes.addPass(InlineRecursionPass());
    addFunctionPasses<PeelChecksPass>(Passes);
  });

  // A linker never calls the plugin between its optimiser and code generation.
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(Prepare);
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(LowerPass());
      });
  Builder.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel,
         ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
          addPreparation(Passes);
      });
  Builder.registerOptimizerLastEPCallback([](ModulePassManager &Passes,
                                             OptimizationLevel,
                                             ThinOrFullLTOPhase Phase) {
    if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
      Passes.addPass(LowerPass());
    else
      Passes.addPass(ReleasePass());
  });
}

/// The passes learn the target from the module alone.
static void recordTarget(Module &M, TargetMachine &Machine) {
  if (M.getTargetTriple().empty())
    M.setTargetTriple(Machine.getTargetTriple());
  // LLVM's API still defaults to .ctors, which today's start-up code ignores.
  Machine.Options.UseInitArray = true;
  if (M.getDataLayoutStr().empty())
    M.setDataLayout(Machine.createDataLayout());
  for (Function &F : M)
    for (auto [Name, Value] :
         {std::pair("target-cpu", Machine.getTargetCPU()),
          std::pair("target-features", Machine.getTargetFeatureString())})
      if (!F.isDeclaration() && !Value.empty() && !F.hasFnAttribute(Name))
        F.addFnAttr(Name, Value);
}

void runPipeline(Module &M, TargetMachine &Machine, StringRef Pipeline) {
  LoopAnalysisManager LoopAnalyses;
  FunctionAnalysisManager FunctionAnalyses;
  CGSCCAnalysisManager ComponentAnalyses;
  ModuleAnalysisManager ModuleAnalyses;
  PipelineTuningOptions Tuning;
  Tuning.SLPVectorization = true;
  PassBuilder Builder(&Machine, Tuning);
  extendPipelines(Builder);
  Builder.registerModuleAnalyses(ModuleAnalyses);
  Builder.registerCGSCCAnalyses(ComponentAnalyses);
  Builder.registerFunctionAnalyses(FunctionAnalyses);
  Builder.registerLoopAnalyses(LoopAnalyses);
  Builder.crossRegisterProxies(LoopAnalyses, FunctionAnalyses,
                               ComponentAnalyses, ModuleAnalyses);
  recordTarget(M, Machine);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(M, ModuleAnalyses);
}

} // namespace stillpoint
