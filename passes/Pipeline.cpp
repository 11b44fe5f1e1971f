// A module is prepared before LLVM optimises it, and lowered as late as can be:
// after linking, and just before code generation. Both steps skip functions
// that have had them, so any chain of tools gives the same result.

#include "Pipeline.h"
#include "emit/Strategy.h"
#include "emit/Switches.h"
#include "support/Passes.h"
#include "support/Settings.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Timer.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace stillpoint {

template <typename... Pass>
static void addFunctionPasses(ModulePassManager &Passes) {
  FunctionPassManager Each;
  (Each.addPass(Pass()), ...);
  Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Each)));
}

/// These need the input as it was written: optimisation loses declared types,
/// and a refusal must not depend on its level. Protect comes last, since it
/// marks each function as prepared.
static void addPreparation(ModulePassManager &Passes) {
  Passes.addPass(ReadCMarkersPass());
  Passes.addPass(ExpandNewObjectsPass());
  Passes.addPass(AdoptPass());
  Passes.addPass(RecoverReferencesPass());
  Passes.addPass(InstrumentPass());
  Passes.addPass(PinUntypedPass());
  Passes.addPass(CheckPass());
  Passes.addPass(CheckFieldsPass());
  Passes.addPass(CheckForeignPass());
  Passes.addPass(MarkUntypedPass());
  Passes.addPass(SplitCoroutinesPass());
  Passes.addPass(ProtectPass());
}

/// Once these have run, no safepoint may be added or moved.
static void addRootPasses(ModulePassManager &Passes, const Settings &Chosen) {
  addFunctionPasses<RootStackObjectsPass, KeepRootsPass>(Passes);
  if (Chosen.hasShadowStack())
    Passes.addPass(LinkShadowStackPass());
}

static void addLoweringForOurs(ModulePassManager &Passes,
                               const Settings &Chosen) {
  // An allocation checks for a stop, so it finds its place before the polls do.
  Passes.addPass(SinkAllocationsPass());
  // This takes out the stand-ins, which would otherwise keep loops from strips.
  Passes.addPass(ExposeAddressesPass());
  addFunctionPasses<FollowAllocatorsPass, LowerExceptionsPass>(Passes);
  Passes.addPass(PlacePollsPass());
  // Only now is it known which calls may collect.
  Passes.addPass(InferLeavesPass());
  // Addresses come first, while the only casts are the program's. Allocations
  // then mark the stores that need no barrier.
  addFunctionPasses<RepairAddressesPass, InlineAllocationsPass,
                    InlineHeadersPass>(Passes);
  Passes.addPass(InsertBarriersPass());
  addFunctionPasses<GuardJumpsPass>(Passes);
  // These change how calls pass their arguments, which a statepoint would fix.
  Passes.addPass(LowerTailCallsPass());
  Passes.addPass(WrapNativeCallsPass());
  addRootPasses(Passes, Chosen);
  // The way in from native code must precede all that a frame sets up.
  Passes.addPass(GuardEntriesPass());
}

static void addLowering(ModulePassManager &Passes, const Settings &Chosen) {

  switch (Chosen.Heap) {
  case Collector::Ours:
    addLoweringForOurs(Passes, Chosen);
    break;
  case Collector::Users:
  case Collector::OCaml:
    Passes.addPass(InferLeavesPass());
    addFunctionPasses<RepairAddressesPass>(Passes);
    Passes.addPass(LowerTailCallsPass());
    addRootPasses(Passes, Chosen);
    break;
  case Collector::Boehm:
    Passes.addPass(CheckConservativePass());
    addFunctionPasses<RecheckStoresPass>(Passes);
    Passes.addPass(SinkAllocationsPass());
    addFunctionPasses<LowerExceptionsPass, InlineHeadersPass>(Passes);
    Passes.addPass(LowerTailCallsPass());
    Passes.addPass(GuardEntriesPass());
    break;
  }
  if (Chosen.Heap != Collector::OCaml)
    Passes.addPass(RegisterModulePass());
  Passes.addPass(SealPass());
}

static bool isOnCommandLine(StringRef Name) {
  const cl::Option *Found = cl::getRegisteredOptions().lookup(Name);
  return Found && Found->getNumOccurrences() != 0;
}

/// An LLVM that was built without assertions keeps our statistics, but does not
/// print them for -stats. Whoever turns them on in another way reads them too.
static void printStatistics() {
  if (LLVM_ENABLE_ABI_BREAKING_CHECKS || LLVM_FORCE_ENABLE_STATS ||
      !isOnCommandLine("stats") || GetStatistics().empty())
    return;
  if (isOnCommandLine("stats-json"))
    PrintStatisticsJSON(*CreateInfoOutputFile());
  else
    PrintStatistics(*CreateInfoOutputFile());
  ResetStatistics();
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
    PreservedAnalyses Preserved = Prepare.run(M, Analyses);
    for (Function &F : M)
      if (F.hasAvailableExternallyLinkage() && isManaged(F)) {
        F.deleteBody();
        Preserved = PreservedAnalyses::none();
      }
    Analyses.invalidate(M, Preserved);

    ModulePassManager Lower;
    addLowering(Lower, Settings::of(M));
    Lower.run(M, Analyses);
    // The tool goes on to generate code before it reports failure.
    if (wasRefused(M))
      for (Function &F : M)
        if (!F.isDeclaration())
          discardBody(F);
    assert((wasRefused(M) || !verifyModule(M, &errs())) &&
           "the passes have made invalid IR");
    printStatistics();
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
#include "support/Passes.def"
  return false;
}

static bool parseFunctionPass(StringRef Name, FunctionPassManager &Passes,
                              ArrayRef<PassBuilder::PipelineElement>) {
#define FUNCTION_PASS(NAME, CLASS)                                             \
  if (Name == (NAME)) {                                                        \
    Passes.addPass(CLASS());                                                   \
    return true;                                                               \
  }
#include "support/Passes.def"
  return false;
}

/// Options such as -print-after then know the passes by their names.
static void registerPassNames(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.addClassToPassName(LowerPass::name(), "stillpoint");
#define MODULE_PASS(NAME, CLASS)                                               \
  Callbacks.addClassToPassName(CLASS::name(), NAME);
#define FUNCTION_PASS(NAME, CLASS) MODULE_PASS(NAME, CLASS)
#include "support/Passes.def"
}

void extendPipelines(PassBuilder &Builder) {
  registerStrategy();
  if (PassInstrumentationCallbacks *Callbacks =
          Builder.getPassInstrumentationCallbacks())
    registerPassNames(*Callbacks);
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
  if (!M.getCodeModel() && Machine.getCodeModel() == CodeModel::Large)
    M.setCodeModel(CodeModel::Large);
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
  PassInstrumentationCallbacks Callbacks;
  StandardInstrumentations Instrumentation(M.getContext(),
                                           /*DebugLogging=*/false);
  Instrumentation.registerCallbacks(Callbacks, &ModuleAnalyses);
  PassBuilder Builder(&Machine, Tuning, std::nullopt, &Callbacks);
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
  if (any_of(M, isLowered) || M.getNamedMetadata(metadata::Registered))
    allowSelectionFallback(Machine);
}

} // namespace stillpoint
