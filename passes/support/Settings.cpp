#include "support/Settings.h"
#include "emit/Handoff.h"
#include "support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace stillpoint {

static cl::opt<bool> StaticRuntime(
    "stillpoint-static-runtime",
    cl::desc("The code goes into an executable that holds the runtime"));

namespace {

/// Gives an option a value for each root mode.
struct RootModeNames {
  template <typename Option> void apply(Option &Roots) const {
    for (const contract::RootMode &Mode : contract::RootModes)
      Roots.getParser().addLiteralOption(Mode.Name, Mode.Number,
                                         Mode.Description);
  }
};

} // namespace

static cl::opt<StillRootMode>
    RootMode("stillpoint-roots", cl::desc("How the collector finds roots"),
             cl::init(contract::RootModes.front().Number), RootModeNames());

static cl::opt<bool>
    TablesOnly("stillpoint-tables-only",
               cl::desc("Add no allocation, barrier, poll or runtime call"));

static cl::opt<bool> CheckAtRunTime(
    "stillpoint-run-time-checks",
    cl::desc("Stop the program at a false layout, mark or encoding"));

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

bool ValueEncoding::isImmediate(const KnownBits &Word) const {
  constexpr unsigned NanBoxBits = 16;
  if (Kind == STILL_ENCODING_NAN_BOX) {
    const KnownBits Top = Word.extractBits(NanBoxBits, 64 - NanBoxBits);
    return Top.isNonZero() &&
           (Top.getMaxValue().ult(A) || Top.getMinValue().ugt(B));
  }
  if (Kind != STILL_ENCODING_LOW_TAGS)
    return false;
  const KnownBits Tag = Word.trunc(A);
  for (unsigned T = 0; T < 1U << A; ++T)
    if ((B >> T & 1) && !(T & Tag.Zero.getZExtValue()) &&
        !(~T & Tag.One.getZExtValue()))
      return false;
  return true;
}

unsigned ValueEncoding::leastTag() const {
  return Kind == STILL_ENCODING_LOW_TAGS ? countr_zero(B) : 0;
}

/// Zero if there is no such flag, and the largest number if it is no number.
static uint64_t numberFlag(const Module &M, StringRef Name) {
  Metadata *Flag = M.getModuleFlag(Name);
  if (!Flag)
    return 0;
  auto *Number = mdconst::dyn_extract<ConstantInt>(Flag);
  return Number ? Number->getLimitedValue() : UINT64_MAX;
}

template <typename Enumeration>
static std::optional<Enumeration>
enumerationFlag(const Module &M, StringRef Name, Enumeration Last) {
  const uint64_t Number = numberFlag(M, Name);
  return Number <= to_underlying(Last)
             ? std::optional(static_cast<Enumeration>(Number))
             : std::nullopt;
}

static std::optional<RuntimePlace> runtimeFlag(const Module &M) {
  return enumerationFlag(M, RuntimeFlag, RuntimePlace::OtherImage);
}

static std::optional<Collector> collectorFlag(const Module &M) {
  return enumerationFlag(M, CollectorFlag, Collector::OCaml);
}

static const contract::RootMode *rootsFlag(const Module &M) {
  return contract::findRootMode(numberFlag(M, RootsFlag));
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
  S.IsFullyTyped = numberFlag(M, TypedFlag) == 1;
  // A module with an unknown value has been refused.
  S.Runtime = runtimeFlag(M).value_or(S.Runtime);
  S.Heap = collectorFlag(M).value_or(S.Heap);
  S.Checks = numberFlag(M, CheckFlag) != 0;
  if (const contract::RootMode *Mode = rootsFlag(M))
    S.Roots = *Mode;
  if (S.Heap == Collector::Ours &&
      S.Roots.Finder == contract::RootFinder::Boehm)
    S.Heap = Collector::Boehm;
  return S;
}

static std::string
listRootModes(function_ref<bool(const contract::RootMode &)> IsWanted) {
  SmallVector<std::string> Names;
  for (const contract::RootMode &Mode :
       make_filter_range(contract::RootModes, IsWanted))
    Names.push_back(formatv("{0} ({1})", Mode.Name, unsigned{Mode.Number}));
  return join(Names, ", ");
}

static void refuseUnknownFlags(Module &M) {
  if (!rootsFlag(M))
    refuse(M,
           "the module flag " + RootsFlag +
               " names no way of finding roots; the ways are " +
               listRootModes([](const contract::RootMode &) { return true; }));
  for (auto [Name, IsKnown] :
       {std::pair(RuntimeFlag, runtimeFlag(M).has_value()),
        std::pair(CollectorFlag, collectorFlag(M).has_value())})
    if (!IsKnown)
      refuse(
          M,
          "the module flag " + Name +
              " has an unknown value; remove it, and use the plugin's options");
}

static bool usesStatepoints(const contract::RootMode &Mode) {
  return Mode.Keeper == contract::RootKeeper::Statepoints;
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
  refuseUnknownFlags(M);
  if (StaticRuntime)
    writeFlag(M, RuntimeFlag, RuntimePlace::SameExecutable);
  if (const contract::RootMode Made = Settings::of(M).Roots;
      RootMode.getNumOccurrences() != 0 && RootMode != Made.Number &&
      (M.getModuleFlag(RootsFlag) || any_of(M, isLowered)))
    refuse(M, formatv("this module was made for the root mode '{0}'; "
                      "compile its source again to choose another",
                      Made.Name));
  writeFlag(M, RootsFlag, RootMode.getValue());
  writeFlag(M, CollectorFlag, TableFormat.getValue());
  if (TablesOnly)
    writeFlag(M, CollectorFlag, Collector::Users);
  writeFlag(M, CheckFlag, CheckAtRunTime.getValue());
  Settings Chosen = Settings::of(M);
  TableOptions{.SpillsRoots = !Chosen.Roots.UsesRegisters ||
                              Chosen.Heap == Collector::OCaml,
               .IsOCaml = Chosen.Heap == Collector::OCaml,
               .IsStandalone = Chosen.Runtime == RuntimePlace::OtherImage}
      .recordIn(M);
  if (Chosen.isTablesOnly() && !usesStatepoints(Chosen.Roots))
    refuse(M, "tables for another collector need one of these ways of finding "
              "roots: " +
                  listRootModes(usesStatepoints));
}

} // namespace stillpoint
