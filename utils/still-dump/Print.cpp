#include "Print.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace stillpoint::frametable;

namespace stillpoint::dump {
namespace {

constexpr std::array<StringLiteral, 3> ObjectKinds = {"references", "ambiguous",
                                                      "chain"};

std::string registerName(const Table &T, uint64_t Number) {
  return Number < T.Registers.Names.size()
             ? std::string(T.Registers.Names[Number])
             : "register" + utostr(Number);
}

std::string locationName(const Table &T, Location L) {
  constexpr std::array<StringLiteral, 3> Bases = {"sp", "fp", "bp"};
  if (L.Base == Location::Register)
    return registerName(T, L.Offset);
  return formatv("[{0}{1}{2}]", Bases[L.Base], L.Offset < 0 ? "" : "+",
                 L.Offset);
}

StringRef frameBase(const Function &F) {
  return F.UsesFramePointer ? "fp" : "sp";
}

size_t countSites(const Table &T) {
  size_t Count = 0;
  for (const DescribedFunction &F : T.Functions)
    Count += F.Frame.Sites.size();
  return Count;
}

void printSite(raw_ostream &OS, const Table &T, const Site &S) {
  OS << formatv("  site +{0:x}: {1}", S.ReturnOffset,
                S.Roots.empty() ? "no roots" : "roots");
  for (Location Root : S.Roots)
    OS << ' ' << locationName(T, Root);
  for (const DerivedPointer &D : S.Derived)
    OS << "; derived " << locationName(T, D.Derived) << " from "
       << locationName(T, D.Base);
  if (S.HandlerOffset)
    OS << formatv("; handler +{0:x}", *S.HandlerOffset);
  OS << '\n';
}

void printFunction(raw_ostream &OS, const Table &T,
                   const DescribedFunction &F) {
  OS << formatv("\nfunction {0} at {1:x}\n", F.Name, F.Address)
     << formatv("  frame: cfa = {0}+{1}, return address at cfa-{2}\n",
                frameBase(F.Frame), F.Frame.FrameSize,
                F.Frame.ReturnAddressBelowCFA);
  for (const SavedRegister &S : F.Frame.Saved)
    OS << formatv("  saves {0} at cfa-{1}\n", registerName(T, S.Register),
                  S.BytesBelowCFA);
  for (const StackObject &Object : F.Frame.Objects) {
    OS << formatv("  object {0}: {1} x{2}", locationName(T, Object.Start),
                  ObjectKinds[Object.Contents], Object.Count);
    if (Object.Contents == StackObject::References && Object.Count > 1)
      OS << ", stride " << Object.Stride;
    OS << '\n';
  }
  for (const Site &S : F.Frame.Sites)
    printSite(OS, T, S);
}

void writeSite(json::OStream &J, const Table &T, const Site &S) {
  J.attribute("offset", S.ReturnOffset);
  J.attributeArray("roots", [&] {
    for (Location Root : S.Roots)
      J.value(locationName(T, Root));
  });
  J.attributeArray("derived", [&] {
    for (const DerivedPointer &D : S.Derived)
      J.value(json::Object{{"pointer", locationName(T, D.Derived)},
                           {"base", locationName(T, D.Base)}});
  });
  J.attribute("handler", S.HandlerOffset);
}

/// File and symbol names are any bytes, and JSON is not.
std::string asText(StringRef Name) { return json::fixUTF8(Name); }

void writeFunction(json::OStream &J, const Table &T,
                   const DescribedFunction &F) {
  J.attribute("name", asText(F.Name));
  J.attribute("address", F.Address);
  J.attribute("frame_base", frameBase(F.Frame));
  J.attribute("frame_size", F.Frame.FrameSize);
  J.attribute("return_address_below_cfa", F.Frame.ReturnAddressBelowCFA);
  J.attributeObject("saved_below_cfa", [&] {
    for (const SavedRegister &S : F.Frame.Saved)
      J.attribute(registerName(T, S.Register), S.BytesBelowCFA);
  });
  J.attributeArray("objects", [&] {
    for (const StackObject &Object : F.Frame.Objects)
      J.value(json::Object{{"kind", ObjectKinds[Object.Contents]},
                           {"start", locationName(T, Object.Start)},
                           {"count", Object.Count},
                           {"stride", Object.Stride}});
  });
  J.attributeArray("sites", [&] {
    for (const Site &S : F.Frame.Sites)
      J.object([&] { writeSite(J, T, S); });
  });
}

void writeTable(json::OStream &J, const Table &T) {
  J.attribute("file", asText(T.File));
  J.attribute("format", T.Format);
  J.attribute("index_bytes", T.IndexBytes);
  J.attribute("record_bytes", T.RecordBytes);
  J.attribute("site_count", countSites(T));
  J.attributeArray("functions", [&] {
    for (const DescribedFunction &F : T.Functions)
      J.object([&] { writeFunction(J, T, F); });
  });
  J.attribute("ocaml_sites", toJSON(T.OCamlSites));
}

} // namespace

void printText(raw_ostream &OS, ArrayRef<Table> Tables) {
  ListSeparator BlankLine("\n");
  for (const Table &T : Tables) {
    OS << BlankLine;
    if (!T.OCamlSites.empty()) {
      OS << formatv("{0}: {1}, {2} sites in OCaml's format\n", T.File, T.Format,
                    T.OCamlSites.size());
      printOCamlSites(OS, T.OCamlSites);
    }
    if (T.Functions.empty())
      continue;
    OS << formatv(
        "{0}: {1}, {2} functions, {3} sites, {4} bytes ({5} of index)\n",
        T.File, T.Format, T.Functions.size(), countSites(T),
        T.IndexBytes + T.RecordBytes, T.IndexBytes);
    for (const DescribedFunction &F : T.Functions)
      printFunction(OS, T, F);
  }
}

void printJSON(raw_ostream &OS, ArrayRef<Table> Tables) {
  json::OStream J(OS, 2);
  J.array([&] {
    for (const Table &T : Tables)
      J.object([&] { writeTable(J, T); });
  });
  OS << '\n';
}

} // namespace stillpoint::dump
