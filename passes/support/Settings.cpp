#include "support/Settings.h"
#include "emit/Handoff.h"
#include "support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace stillpoint {

static cl::opt<bool> StaticRuntime(
    "stillpoint-static-runtime",
    cl::desc("The code goes into an executable that holds the runtime"));

static cl::opt<StillRootMode> RootMode(
    "stillpoint-roots", cl::desc("How the collector finds roots"),
    cl::init(STILL_ROOTS_STACKMAP),
    cl::values(clEnumValN(STILL_ROOTS_STACKMAP, "stackmap", "A frametable"),
               clEnumValN(STILL_ROOTS_STACKMAP_SPILL, "stackmap-spill",
                          "The same, with no roots in registers"),
               clEnumValN(STILL_ROOTS_SHADOW, "shadow", "A shadow stack"),
               clEnumValN(STILL_ROOTS_GCROOT, "gcroot",
                          "llvm.gcroot slots, with a map per function"),
               clEnumValN(STILL_ROOTS_CONSERVATIVE, "conservative",
                          "No maps, on the Boehm collector")));

static cl::opt<bool>
    TablesOnly("stillpoint-tables-only",
               cl::desc("Add no allocation, barrier, poll or runtime call"));

static cl::opt<Collector> TableFormat(
    "stillpoint-table-format", cl::desc("The frametable's format"),
    cl::init(Collector::Ours),
    cl::values(clEnumValN(Collector::Ours, "stillpoint", "Our own"),
               clEnumValN(Collector::OCaml, "ocaml",
                          "OCaml 5.3's on amd64; implies tables only")));

static bool parseLowTags(StringRef Text, ValueEncoding &E) {
  constexpr unsigned MaxTagBits = 3;
  auto [Bits, Tags] = Text.split(':');
  if (Bits.getAsInteger(10, E.A) || E.A == 0 || E.A > MaxTagBits)
    return false;
  for (StringRef Word : split(Tags, '+')) {
    unsigned Tag = 0;
    if (Word.getAsInteger(10, Tag) || Tag >= 1U << E.A)
      return false;
    E.B |= 1U << Tag;
  }
  E.Kind = STILL_ENCODING_LOW_TAGS;
  return true;
}

static bool parseNanBox(StringRef Text, ValueEncoding &E) {
  auto [First, Last] = Text.split('-');
  First.consume_front("0x");
  Last.consume_front("0x");
  E.Kind = STILL_ENCODING_NAN_BOX;
  return !First.getAsInteger(16, E.A) && !Last.getAsInteger(16, E.B) &&
         E.A <= E.B;
}

std::optional<ValueEncoding> ValueEncoding::parse(StringRef Text) {
  ValueEncoding E;
  E.Starts = Text.consume_back(",starts");
  if (Text == "odd-immediates")
    Text = "low-tags=1:0";
  auto [Kind, Parameters] = Text.split('=');
  if (Text == "plain" || (Kind == "low-tags" && parseLowTags(Parameters, E)) ||
      (Kind == "nan-box" && parseNanBox(Parameters, E)))
    return E;
  return std::nullopt;
}

uint64_t ValueEncoding::word() const {
  return uint64_t{Kind} | (Starts ? STILL_ENCODING_STARTS : 0) |
         uint64_t{A} << STILL_ENCODING_A_SHIFT |
         uint64_t{B} << STILL_ENCODING_B_SHIFT;
}

unsigned ValueEncoding::leastTag() const {
  return Kind == STILL_ENCODING_LOW_TAGS ? countr_zero(B) : 0;
}

template <typename Enumeration>
static void readFlag(const Module &M, StringRef Name, Enumeration &Value) {
  if (auto *Flag =
          mdconst::dyn_extract_or_null<ConstantInt>(M.getModuleFlag(Name)))
    Value = static_cast<Enumeration>(Flag->getZExtValue());
}

/// A default is not recorded, so that a later tool may still choose.
template <typename Enumeration>
static void writeFlag(Module &M, StringRef Name, Enumeration Value) {
  auto Number = static_cast<uint32_t>(Value);
  if (Number != 0 && !M.getModuleFlag(Name))
    M.addModuleFlag(Module::Error, Name, Number);
}

static StringRef textFlag(const Module &M, StringRef Name) {
  auto *Text = dyn_cast_or_null<MDString>(M.getModuleFlag(Name));
  return Text ? Text->getString() : "";
}

Settings Settings::of(const Module &M) {
  Settings S;
  if (auto Encoding = ValueEncoding::parse(textFlag(M, EncodingFlag)))
    S.Encoding = *Encoding;
  readFlag(M, RuntimeFlag, S.Runtime);
  readFlag(M, RootsFlag, S.Roots);
  readFlag(M, CollectorFlag, S.Heap);
  return S;
}

void recordSettings(Module &M) {
  if (!M.getModuleFlag(EncodingFlag))
    M.addModuleFlag(Module::Error, EncodingFlag,
                    MDString::get(M.getContext(), "plain"));
  StringRef Encoding = textFlag(M, EncodingFlag);
  if (!ValueEncoding::parse(Encoding))
    refuse(M, "unknown value encoding '" + Encoding +
                  "'; write plain, odd-immediates, low-tags=BITS:TAG+TAG or "
                  "nan-box=FIRST-LAST, and then ,starts if that holds");
  if (StaticRuntime)
    writeFlag(M, RuntimeFlag, RuntimePlace::SameExecutable);
  writeFlag(M, RootsFlag, RootMode.getValue());
  writeFlag(M, CollectorFlag, TableFormat.getValue());
  if (TablesOnly)
    writeFlag(M, CollectorFlag, Collector::Users);
  Settings Chosen = Settings::of(M);
  TableOptions{.SpillsRoots = Chosen.Roots != STILL_ROOTS_STACKMAP ||
                              Chosen.Heap == Collector::OCaml,
               .IsOCaml = Chosen.Heap == Collector::OCaml,
               .IsStandalone = Chosen.Runtime == RuntimePlace::OtherImage}
      .recordIn(M);
  if (Chosen.isTablesOnly() && Chosen.Roots > STILL_ROOTS_STACKMAP_SPILL)
    refuse(M, "tables for another collector need the stackmap or "
              "stackmap-spill way of finding roots");
}

} // namespace stillpoint
