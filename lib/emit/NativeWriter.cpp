// Writes our own format; see docs/frametable.md. A function's record and index
// entry go in sections that the linker keeps, drops and orders with its code.

#include "emit/Handoff.h"
#include "emit/TableWriter.h"
#include "frametable/Encoding.h"

#include "llvm/BinaryFormat/COFF.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/BinaryFormat/MachO.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCSectionCOFF.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCSectionMachO.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSymbolELF.h"

using namespace llvm;

namespace stillpoint {

static constexpr StringLiteral StandaloneBegin = "still.index.begin";
static constexpr StringLiteral StandaloneEnd = "still.index.end";
static constexpr unsigned OffsetBytes = 4;

std::pair<Constant *, Constant *> declareIndexBounds(Module &M) {
  const Triple &Target = M.getTargetTriple();
  StringRef Index = frametable::IndexSection;
  Type *Half = Type::getInt32Ty(M.getContext());
  auto Declare = [&](const Twine &Name, GlobalValue::LinkageTypes Linkage) {
    GlobalVariable *Bound =
        M.getOrInsertGlobal(Name.str(), ArrayType::get(Half, 0));
    Bound->setLinkage(Linkage);
    Bound->setVisibility(GlobalValue::HiddenVisibility);
    return Bound;
  };
  if (TableOptions::of(M).IsStandalone)
    return {Declare(StandaloneBegin, GlobalValue::ExternalLinkage),
            Declare(StandaloneEnd, GlobalValue::ExternalLinkage)};
  if (Target.isOSBinFormatMachO())
    return {Declare("\01section$start$__TEXT$__" + Index,
                    GlobalValue::ExternalLinkage),
            Declare("\01section$end$__TEXT$__" + Index,
                    GlobalValue::ExternalLinkage)};
  if (Target.isOSBinFormatELF())
    return {Declare("__start_" + Index, GlobalValue::ExternalWeakLinkage),
            Declare("__stop_" + Index, GlobalValue::ExternalWeakLinkage)};

  // A COFF linker sorts by what follows the dollar sign.
  auto Define = [&](StringRef Name, StringRef Suffix, uint64_t Words) {
    auto *T = ArrayType::get(Half, Words);
    GlobalVariable *Bound = M.getOrInsertGlobal(Name, T);
    Bound->setInitializer(Constant::getNullValue(T));
    Bound->setConstant(true);
    Bound->setLinkage(GlobalValue::LinkOnceODRLinkage);
    Bound->setComdat(M.getOrInsertComdat(Name));
    Bound->setSection(("." + Index + Suffix).str());
    Bound->setAlignment(Align(OffsetBytes));
    return ConstantExpr::getGetElementPtr(
        T, Bound, ConstantInt::get(Half, Suffix == "$A" ? 1 : 0));
  };
  return {Define("still_index_before", "$A", 2),
          Define("still_index_after", "$Z", 2)};
}

namespace {

class StreamSink : public frametable::RecordSink {
public:
  StreamSink(AsmPrinter &Printer, const LabelledFunction &F)
      : Printer(Printer), F(F) {}

  void byte(uint8_t Value) override { Bytes += static_cast<char>(Value); }
  void returnAddress(size_t Site) override {
    distance(F.ReturnAddresses[Site],
             Site == 0 ? F.Start : F.ReturnAddresses[Site - 1]);
  }
  void handler(size_t Site) override { distance(F.Handlers[Site], F.Start); }

  void flush() { Printer.OutStreamer->emitBytes(std::exchange(Bytes, {})); }

private:
  void distance(const MCSymbol *To, const MCSymbol *From) {
    flush();
    Printer.emitLabelDifferenceAsULEB128(To, From);
  }

  AsmPrinter &Printer;
  const LabelledFunction &F;
  std::string Bytes;
};

class NativeWriter : public TableWriter {
public:
  NativeWriter(AsmPrinter &Printer, const Module &M)
      : Printer(Printer), Out(*Printer.OutStreamer),
        Context(Printer.OutContext), Target(M.getTargetTriple()),
        IsStandalone(TableOptions::of(M).IsStandalone) {
    if (IsStandalone)
      defineBound(StandaloneBegin);
  }

  Error add(const LabelledFunction &F) override {
    MCSection &Code = *Out.getCurrentSectionOnly();
    MCSymbol *Record = createLabel();
    MCSymbol *Entry = createLabel();
    // Code that differs only in its table is then never folded together.
    if (Target.isOSBinFormatELF() && !IsStandalone)
      Out.emitRelocDirective(*reference(F.Start), "BFD_RELOC_NONE",
                             reference(Entry), SMLoc());

    Out.pushSection();
    Out.switchSection(section(frametable::RecordSection, &Code));
    Out.emitLabel(Record);
    StreamSink Sink(Printer, F);
    frametable::encode(F.Record, Sink);
    Sink.flush();

    Out.switchSection(section(frametable::IndexSection, &Code));
    Out.emitValueToAlignment(Align(OffsetBytes));
    Out.emitLabel(Entry);
    emitOffset(F.Start, Entry, 0);
    emitOffset(Record, Entry, OffsetBytes);
    Out.popSection();
    return Error::success();
  }

  void finish() override {
    if (IsStandalone)
      defineBound(StandaloneEnd);
  }

private:
  /// Mach-O strips dead code symbol by symbol, not section by section.
  MCSymbol *createLabel() {
    return Target.isOSBinFormatMachO() ? Context.createLinkerPrivateTempSymbol()
                                       : Context.createTempSymbol();
  }

  const MCExpr *reference(const MCSymbol *Label) {
    return MCSymbolRefExpr::create(Label, Context);
  }

  void emitOffset(const MCSymbol *To, const MCSymbol *Entry, int64_t Field) {
    Out.emitValue(
        MCBinaryExpr::createSub(
            MCBinaryExpr::createSub(reference(To), reference(Entry), Context),
            MCConstantExpr::create(Field, Context), Context),
        OffsetBytes);
  }

  void defineBound(StringRef Name) {
    Out.pushSection();
    Out.switchSection(section(frametable::IndexSection, nullptr));
    Out.emitValueToAlignment(Align(OffsetBytes));
    Out.emitLabel(Printer.GetExternalSymbolSymbol(Name));
    Out.popSection();
  }

  MCSection *section(StringRef Name, MCSection *Code) {
    if (IsStandalone)
      Code = nullptr;
    if (Target.isOSBinFormatMachO()) {
      bool FollowsCode = Code && Name == StringRef(frametable::IndexSection);
      return Context.getMachOSection(
          "__TEXT", ("__" + Name).str(),
          FollowsCode ? unsigned{MachO::S_ATTR_LIVE_SUPPORT} : 0,
          SectionKind::getReadOnly());
    }
    if (Target.isOSBinFormatCOFF()) {
      MCSectionCOFF *Shared = Context.getCOFFSection(
          ("." + Name + "$M").str(),
          COFF::IMAGE_SCN_CNT_INITIALIZED_DATA | COFF::IMAGE_SCN_MEM_READ);
      return Context.getAssociativeCOFFSection(
          Shared, Code ? static_cast<MCSectionCOFF *>(Code)->getCOMDATSymbol()
                       : nullptr);
    }
    if (!Code)
      return Context.getELFSection(Name, ELF::SHT_PROGBITS, ELF::SHF_ALLOC);
    auto &Text = *static_cast<MCSectionELF *>(Code);
    return Context.getELFSection(
        Name, ELF::SHT_PROGBITS,
        ELF::SHF_ALLOC | ELF::SHF_LINK_ORDER |
            (Text.getFlags() & ELF::SHF_GROUP),
        0, Text.getGroup(), Text.isComdat(), Text.getUniqueID(),
        static_cast<const MCSymbolELF *>(Text.getBeginSymbol()));
  }

  AsmPrinter &Printer;
  MCStreamer &Out;
  MCContext &Context;
  Triple Target;
  bool IsStandalone;
};

} // namespace

std::unique_ptr<TableWriter> createNativeWriter(AsmPrinter &Printer,
                                                const Module &M) {
  return std::make_unique<NativeWriter>(Printer, M);
}

} // namespace stillpoint
