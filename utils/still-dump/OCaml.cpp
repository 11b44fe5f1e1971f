#include "OCaml.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace stillpoint::dump {
namespace ocaml = frametable::ocaml;
namespace {

/// Names the site after the nearest symbol below its return address, passing
/// over those that mark the bounds of a module's code.
void nameSite(const Image &Memory, OCamlSite &Site) {
  uint64_t Address = Site.Offset = Site.Descriptor.ReturnAddress;
  for (const auto &[Start, Symbol] : reverse(make_range(
           Memory.symbols().begin(), Memory.symbols().lower_bound(Address))))
    if (!Symbol.Name.contains(".code_")) {
      Site.Function = Symbol.Name;
      Site.Offset = Address - Start;
      return;
    }
}

std::vector<std::string> liveNames(const ocaml::Descriptor &D) {
  std::vector<std::string> Names;
  for (unsigned Entry : D.Live)
    if (Entry % 2 == 0)
      Names.push_back(formatv("[sp+{0}]", Entry));
    else if (Entry / 2 < ocaml::RegisterNames.size())
      Names.emplace_back(ocaml::RegisterNames[Entry / 2]);
    else
      Names.push_back("register" + utostr(Entry / 2));
  return Names;
}

void printDescriptor(raw_ostream &OS, const ocaml::Descriptor &D) {
  OS << (D.FrameBytes ? "frame " + utostr(*D.FrameBytes) : "returns to C")
     << (D.Live.empty() ? "; no roots" : "; roots ") << join(liveNames(D), " ");
  if (D.Allocations)
    OS << (D.Allocations->empty() ? "; polls" : "; allocates ")
       << formatv("{0:$[ ]}", iterator_range(*D.Allocations));
  OS << '\n';
  for (const ocaml::InlinedPosition &Chain : D.Positions)
    for (auto [Depth, P] : enumerate(Chain))
      OS << formatv("    {0} {1}:{2}:{3} in {4}\n",
                    Depth       ? "  inlined at"
                    : P.IsRaise ? "raises at"
                                : "at",
                    P.File, P.Line, P.Column, P.Function);
}

json::Array positionsToJSON(const ocaml::Descriptor &D) {
  json::Array Positions;
  for (const ocaml::InlinedPosition &Chain : D.Positions) {
    json::Array Inlined;
    for (const ocaml::SourcePosition &P : Chain)
      Inlined.push_back(json::Object{{"function", json::fixUTF8(P.Function)},
                                     {"file", json::fixUTF8(P.File)},
                                     {"line", P.Line},
                                     {"column", P.Column},
                                     {"raises", P.IsRaise}});
    Positions.push_back(std::move(Inlined));
  }
  return Positions;
}

} // namespace

Expected<std::vector<OCamlSite>> readOCamlSites(const Image &Memory) {
  std::vector<OCamlSite> Sites;
  StringRef Previous;
  for (const auto &[Address, Symbol] : Memory.symbols()) {
    StringRef Name = Symbol.Name;
    ArrayRef<uint8_t> Bytes = Memory.bytesAt(Address);
    // A linked file may list a symbol twice, and an object only refer to it.
    if (!Name.starts_with(ocaml::SymbolPrefix) ||
        !Name.ends_with(ocaml::SymbolSuffix) || Bytes.empty() ||
        std::exchange(Previous, Name) == Name)
      continue;
    if (Memory.file().getArch() != Triple::x86_64)
      return createStringError("OCaml's tables can be read only for x86-64");
    Expected<std::vector<ocaml::Descriptor>> Table = ocaml::decode(Bytes);
    if (!Table)
      return createStringError(
          "'" + Name + "' is malformed: " + toString(Table.takeError()));
    for (ocaml::Descriptor &D : *Table)
      nameSite(Memory, Sites.emplace_back(Name.str(), "", 0, std::move(D)));
  }
  return Sites;
}

void printOCamlSites(raw_ostream &OS, ArrayRef<OCamlSite> Sites) {
  StringRef Table;
  for (const OCamlSite &S : Sites) {
    if (std::exchange(Table, S.Table) != S.Table)
      OS << "\ntable " << Table << '\n';
    OS << formatv("  site {0}+{1:x}: ", S.Function, S.Offset);
    printDescriptor(OS, S.Descriptor);
  }
}

json::Array toJSON(ArrayRef<OCamlSite> Sites) {
  json::Array Result;
  for (const OCamlSite &S : Sites)
    Result.push_back(
        json::Object{{"table", json::fixUTF8(S.Table)},
                     {"function", json::fixUTF8(S.Function)},
                     {"offset", S.Offset},
                     {"frame_size", S.Descriptor.FrameBytes},
                     {"roots", liveNames(S.Descriptor)},
                     {"allocations", S.Descriptor.Allocations},
                     {"positions", positionsToJSON(S.Descriptor)}});
  return Result;
}

} // namespace stillpoint::dump
