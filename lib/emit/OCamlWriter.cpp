// Writes one table for the module as OCaml 5.3 does on amd64, under the name
// that it would give a module of the source file's name.

#include "emit/TableWriter.h"
#include "frametable/OCaml.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace stillpoint {
namespace {

namespace ocaml = frametable::ocaml;

class OCamlWriter : public TableWriter {
public:
  OCamlWriter(AsmPrinter &Printer, const Module &M) : Printer(Printer), M(M) {}

  Error add(const LabelledFunction &F) override {
    if (!TargetInfo::of(M).HasOCamlFormat)
      return createStringError("OCaml's format is written only for x86-64");
    if (Printer.MF->getFunction().hasComdat())
      return createStringError("OCaml's format has one table for a module, "
                               "which cannot follow a COMDAT group");
    for (auto [Site, Label] : zip(F.Record.Sites, F.ReturnAddresses)) {
      Expected<ocaml::Descriptor> D = ocaml::describe(F.Record, Site);
      if (!D)
        return createStringError("OCaml's format cannot describe it: " +
                                 toString(D.takeError()));
      Descriptors.emplace_back(Label, std::move(*D));
    }
    return Error::success();
  }

  void finish() override {
    constexpr unsigned AddressBytes = 8;
    MCStreamer &Out = *Printer.OutStreamer;
    std::string Unit = sys::path::stem(M.getSourceFileName()).str();
    if (!Unit.empty())
      Unit.front() = toUpper(Unit.front());
    MCSymbol *Table = Printer.GetExternalSymbolSymbol(
        Twine(ocaml::SymbolPrefix) + Unit + Twine(ocaml::SymbolSuffix));
    Out.switchSection(Printer.OutContext.getObjectFileInfo()->getDataSection());
    Out.emitValueToAlignment(Align(ocaml::DescriptorAlignment));
    Out.emitSymbolAttribute(Table, MCSA_Global);
    Out.emitLabel(Table);
    Out.emitInt64(Descriptors.size());
    for (const auto &[ReturnAddress, D] : Descriptors) {
      Out.emitSymbolValue(ReturnAddress, AddressBytes);
      Out.emitInt16(D.FrameBytes.value_or(0));
      Out.emitInt16(D.Live.size());
      for (uint16_t Entry : D.Live)
        Out.emitInt16(Entry);
      Out.emitValueToAlignment(Align(ocaml::DescriptorAlignment));
    }
  }

private:
  AsmPrinter &Printer;
  const Module &M;
  std::vector<std::pair<MCSymbol *, ocaml::Descriptor>> Descriptors;
};

} // namespace

std::unique_ptr<TableWriter> createOCamlWriter(AsmPrinter &Printer,
                                               const Module &M) {
  return std::make_unique<OCamlWriter>(Printer, M);
}

} // namespace stillpoint
