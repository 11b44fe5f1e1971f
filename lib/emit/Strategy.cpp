// Follows the assembly printer through each managed function, labels the return
// addresses, and hands the descriptors to a table writer.

#include "emit/Strategy.h"
#include "emit/Handoff.h"
#include "emit/Switches.h"
#include "emit/TableWriter.h"

#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/GCMetadataPrinter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/GCStrategy.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace stillpoint {

static cl::opt<bool>
    DropRoots("stillpoint-drop-roots", cl::Hidden,
              cl::desc("Emit no roots, to show that a test needs them"));

static cl::opt<bool> AnnotateRoots(
    "stillpoint-annotate-roots",
    cl::desc("Comment on each instruction that stores or loads a root's slot"));

namespace {

class Strategy : public GCStrategy {
public:
  Strategy() {
    UseStatepoints = true;
    UsesMetadata = true;
  }

  std::optional<bool> isGCManagedPointer(const Type *T) const override {
    return T->getPointerAddressSpace() == ReferenceAddressSpace;
  }
};

class DescriptorCollector : public AsmPrinterHandler {
public:
  DescriptorCollector(AsmPrinter &Printer, const Module &M)
      : Printer(Printer), Options(TableOptions::of(M)),
        Writer(Options.IsOCaml ? createOCamlWriter(Printer, M)
                               : createNativeWriter(Printer, M)) {}

  void beginFunction(const MachineFunction *MF) override {
    if (!isManaged(MF->getFunction()))
      return;
    Reader.emplace(*MF);
    Current = {};
    Current.Start = emitLabel();
    Handlers.clear();
    if (usesFastExceptions(MF->getFunction()))
      for (const LandingPadInfo &Pad : MF->getLandingPads())
        for (auto [Begin, End] : zip(Pad.BeginLabels, Pad.EndLabels)) {
          Handlers[Begin] = Pad.LandingPadLabel;
          Handlers[End] = nullptr;
        }
  }

  void beginInstruction(const MachineInstr *MI) override {
    if (!Reader)
      return;
    if (MI->isEHLabel())
      Handler = Handlers.lookup_or(MI->getOperand(0).getMCSymbol(), Handler);
    if (AnnotateRoots && Reader->touchesRootSlot(*MI))
      Printer.OutStreamer->AddComment(MI->mayStore() ? "root store"
                                                     : "root load");
    Call = FrameReader::needsDescriptor(*MI) ? MI : nullptr;
  }

  void endInstruction() override {
    if (!Reader || !Call)
      return;
    frametable::Site &Site =
        Current.Record.Sites.emplace_back(Reader->site(*Call));
    if (Handler)
      Site.HandlerOffset = 0;
    Current.ReturnAddresses.push_back(emitLabel());
    Current.Handlers.push_back(Handler);
    Call = nullptr;
  }

  void endFunction(const MachineFunction *MF) override {
    if (!Reader)
      return;
    std::string Fault = finishFunction(*MF);
    const Function &F = MF->getFunction();
    if (!Fault.empty())
      F.getContext().diagnose(DiagnosticInfoUnsupported(
          F, "stillpoint: in '" + F.getName() + "': " + Fault,
          F.getSubprogram()));
    Reader.reset();
  }

  void endModule() override { Writer->finish(); }

private:
  MCSymbol *emitLabel() {
    MCSymbol *Label = Printer.OutContext.createTempSymbol();
    Printer.OutStreamer->emitLabel(Label);
    return Label;
  }

  std::string finishFunction(const MachineFunction &MF) {
    if (!isLowered(MF.getFunction()))
      return "it has not been lowered, so its roots are unknown; run "
             "-passes=stillpoint first, or link with --lto-O1 or more";
    if (Printer.TM.Options.EnableIPRA)
      return "interprocedural register allocation keeps roots where no table "
             "can find them; remove -enable-ipra";
    if (Current.Record.Sites.empty())
      return "";
    Reader->describeFrame(Current.Record, Options.IsOCaml);
    if (!Reader->fault().empty())
      return Reader->fault();
    if (DropRoots) {
      Current.Record.Objects.clear();
      for (frametable::Site &Site : Current.Record.Sites)
        Site = {
            .Roots = {}, .Derived = {}, .HandlerOffset = Site.HandlerOffset};
    }
    // Another handler may have moved to the unwind tables.
    Printer.OutStreamer->pushSection();
    Printer.OutStreamer->switchSection(MF.getSection());
    Error Failure = Writer->add(Current);
    Printer.OutStreamer->popSection();
    return toString(std::move(Failure));
  }

  AsmPrinter &Printer;
  TableOptions Options;
  std::unique_ptr<TableWriter> Writer;
  std::optional<FrameReader> Reader;
  LabelledFunction Current;
  /// The handler that is in force after each label that bounds an invoke.
  DenseMap<const MCSymbol *, MCSymbol *> Handlers;
  MCSymbol *Handler = nullptr;
  const MachineInstr *Call = nullptr;
};

class TablePrinter : public GCMetadataPrinter {
public:
  /// This runs before any function's instructions are selected.
  void beginAssembly(Module &M, GCModuleInfo &, AsmPrinter &Printer) override {
    // The passes have refused any other target.
    if (!TargetInfo::find(M.getTargetTriple()))
      return;
    prepareSwitches(M, Printer.TM);
    Printer.addAsmPrinterHandler(
        std::make_unique<DescriptorCollector>(Printer, M));
  }

  bool emitStackMaps(StackMaps &, AsmPrinter &) override { return true; }
};

} // namespace

bool dropsRoots() { return DropRoots; }

void registerStrategy() {
  static const GCRegistry::Add<Strategy> Collector(StrategyName,
                                                   "Stillpoint's collector");
  static const GCMetadataPrinterRegistry::Add<TablePrinter> Table(
      StrategyName, "Stillpoint's frametable");
}

} // namespace stillpoint
