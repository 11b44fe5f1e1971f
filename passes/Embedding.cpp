// The public C++ and C APIs over the pipeline.

#include "Pipeline.h"
#include "support/Marks.h"
#include "support/Settings.h"

#include "emit/Switches.h"
#include "stillpoint/Compiler.h"
#include "stillpoint/compiler_c.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"

using namespace llvm;

namespace stillpoint {
namespace {

/// LLVM's own handler would end the process.
class ErrorCollector : public DiagnosticHandler {
public:
  ErrorCollector(std::string &Text, DiagnosticHandler &Usual)
      : Out(Text), Usual(Usual) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() != DS_Error)
      return Usual.handleDiagnostics(Info);
    DiagnosticPrinterRawOStream Printer(Out);
    Info.print(Printer);
    return true;
  }

  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Usual.isAnalysisRemarkEnabled(Pass);
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return Usual.isMissedOptRemarkEnabled(Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return Usual.isPassedOptRemarkEnabled(Pass);
  }
  bool isAnyRemarkEnabled() const override {
    return Usual.isAnyRemarkEnabled();
  }

private:
  raw_string_ostream Out;
  DiagnosticHandler &Usual;
};

Error collectErrors(Module &M, function_ref<void()> Work) {
  LLVMContext &Context = M.getContext();
  std::string Text;
  std::unique_ptr<DiagnosticHandler> Usual = Context.getDiagnosticHandler();
  Context.setDiagnosticHandler(std::make_unique<ErrorCollector>(Text, *Usual));
  Work();
  Context.setDiagnosticHandler(std::move(Usual));
  return Text.empty() ? Error::success()
                      : createStringError(StringRef(Text).rtrim());
}

/// Runs a module's registration once its memory is final, and the reverse just
/// before that is freed.
class TableRegistrar : public orc::ObjectLinkingLayer::Plugin {
public:
  void modifyPassConfig(orc::MaterializationResponsibility &,
                        jitlink::LinkGraph &,
                        jitlink::PassConfiguration &Config) override {
    Config.PrePrunePasses.emplace_back([](jitlink::LinkGraph &Graph) {
      for (StringRef Name : {RegisterFunction, UnregisterFunction})
        if (jitlink::Symbol *Found = find(Graph, Name))
          Found->setLive(true);
      return Error::success();
    });
    Config.PostFixupPasses.emplace_back([](jitlink::LinkGraph &Graph) {
      if (jitlink::Symbol *Register = find(Graph, RegisterFunction))
        Graph.allocActions().push_back(
            {callOf(*Register), callOf(*find(Graph, UnregisterFunction))});
      return Error::success();
    });
  }

  Error notifyFailed(orc::MaterializationResponsibility &) override {
    return Error::success();
  }
  Error notifyRemovingResources(orc::JITDylib &, orc::ResourceKey) override {
    return Error::success();
  }
  void notifyTransferringResources(orc::JITDylib &, orc::ResourceKey,
                                   orc::ResourceKey) override {}

private:
  using Arguments = orc::shared::SPSArgList<orc::shared::SPSExecutorAddr>;

  /// Mach-O adds an underscore.
  static jitlink::Symbol *find(jitlink::LinkGraph &Graph, StringRef Name) {
    for (jitlink::Symbol *Symbol : Graph.defined_symbols())
      if (Symbol->hasName() && (*Symbol->getName()).ltrim('_') == Name)
        return Symbol;
    return nullptr;
  }

  static orc::shared::CWrapperFunctionBuffer run(const char *Data,
                                                 size_t Size) {
    using namespace orc::shared;
    return WrapperFunction<SPSError(SPSExecutorAddr)>::handle(
               Data, Size,
               [](orc::ExecutorAddr Function) -> Error {
                 Function.toPtr<void()>()();
                 return Error::success();
               })
        .release();
  }

  static orc::shared::WrapperFunctionCall callOf(jitlink::Symbol &Function) {
    return cantFail(orc::shared::WrapperFunctionCall::Create<Arguments>(
        orc::ExecutorAddr::fromPtr(&run), Function.getAddress()));
  }
};

OptimizationLevel levelOf(unsigned Number) {
  const std::array Levels = {OptimizationLevel::O0, OptimizationLevel::O1,
                             OptimizationLevel::O2, OptimizationLevel::O3};
  return Levels[std::min<size_t>(Number, Levels.size() - 1)];
}

} // namespace

void registerPasses(PassBuilder &Builder) { extendPipelines(Builder); }

Error prepareModule(Module &M, TargetMachine &Machine) {
  return collectErrors(M,
                       [&] { runPipeline(M, Machine, "stillpoint-prepare"); });
}

Error compileModule(Module &M, TargetMachine &Machine,
                    OptimizationLevel Level) {
  recordCodeGenerationLevel(M, Machine);
  std::string Pipeline = "stillpoint";
  if (Level != OptimizationLevel::O0)
    Pipeline = "default<O" + utostr(Level.getSpeedupLevel()) + ">," + Pipeline;
  return collectErrors(M, [&] { runPipeline(M, Machine, Pipeline); });
}

void keepRootsInRegisters() { enableRegisterSwitches(); }

void markForJIT(Module &M) {
  M.setModuleFlag(Module::Error, RuntimeFlag,
                  static_cast<uint32_t>(RuntimePlace::OtherImage));
}

void registerTablesOf(orc::ObjectLinkingLayer &Linker) {
  Linker.addPlugin(std::make_shared<TableRegistrar>());
}

Error attachToJIT(orc::LLJIT &JIT, OptimizationLevel Level) {
  auto *Linker = dyn_cast<orc::ObjectLinkingLayer>(&JIT.getObjLinkingLayer());
  if (!Linker)
    return createStringError("stillpoint: the JIT must link with JITLink");
  auto Host = orc::JITTargetMachineBuilder::detectHost();
  if (!Host)
    return Host.takeError();
  // The JIT does not show its own machine, which a host may have made as quick.
  if (Level == OptimizationLevel::O0)
    Host->setCodeGenOptLevel(CodeGenOptLevel::None);
  registerTablesOf(*Linker);
  JIT.getIRTransformLayer().setTransform(
      [Host = std::move(*Host), Level](orc::ThreadSafeModule Unit,
                                       orc::MaterializationResponsibility &)
          -> Expected<orc::ThreadSafeModule> {
        auto Machine = orc::JITTargetMachineBuilder(Host).createTargetMachine();
        if (!Machine)
          return Machine.takeError();
        if (Error Failure = Unit.withModuleDo([&](Module &M) {
              markForJIT(M);
              return compileModule(M, **Machine, Level);
            }))
          return Failure;
        return Unit;
      });
  return Error::success();
}

} // namespace stillpoint

// LLVM keeps the casts for these two types to itself.
static TargetMachine &machineOf(LLVMTargetMachineRef Machine) {
  return *reinterpret_cast<TargetMachine *>(Machine);
}

LLVMErrorRef still_prepare_module(LLVMModuleRef M,
                                  LLVMTargetMachineRef Machine) {
  return wrap(stillpoint::prepareModule(*unwrap(M), machineOf(Machine)));
}

LLVMErrorRef still_compile_module(LLVMModuleRef M, LLVMTargetMachineRef Machine,
                                  unsigned Level) {
  return wrap(stillpoint::compileModule(*unwrap(M), machineOf(Machine),
                                        stillpoint::levelOf(Level)));
}

LLVMErrorRef still_attach_to_jit(LLVMOrcLLJITRef JIT, unsigned Level) {
  return wrap(stillpoint::attachToJIT(*reinterpret_cast<orc::LLJIT *>(JIT),
                                      stillpoint::levelOf(Level)));
}

void still_keep_roots_in_registers() { stillpoint::keepRootsInRegisters(); }
