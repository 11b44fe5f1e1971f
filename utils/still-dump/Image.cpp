#include "Image.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/COFF.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/MachO.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::object;

namespace stillpoint::dump {
namespace {

constexpr uint64_t SectionAlignment = 16;

/// What a relocation adds to its field: `Sign * symbol + Addend`, less the
/// field's own address if it is relative.
struct Fixup {
  unsigned Bytes = 0;
  bool IsRelative = false;
  int64_t Addend = 0;
  int64_t Sign = 1;
};

/// One processor's numbers for the relocations that tables use. A format that
/// the processor does not have is never asked about.
struct RelocationTypes {
  Triple::ArchType Architecture;
  std::array<uint64_t, 2> ELFRelative32, ELFAbsolute64;
  uint64_t COFFRelative32;
  uint64_t MachOSubtractor, MachOUnsigned;
};

constexpr std::array<RelocationTypes, frametable::Targets.size()> AllTypes = {{
    {Triple::x86_64,
     {ELF::R_X86_64_PC32, ELF::R_X86_64_PLT32},
     {ELF::R_X86_64_64, ELF::R_X86_64_RELATIVE},
     COFF::IMAGE_REL_AMD64_REL32,
     MachO::X86_64_RELOC_SUBTRACTOR,
     MachO::X86_64_RELOC_UNSIGNED},
    {Triple::aarch64,
     {ELF::R_AARCH64_PREL32, ELF::R_AARCH64_PLT32},
     {ELF::R_AARCH64_ABS64, ELF::R_AARCH64_RELATIVE},
     COFF::IMAGE_REL_ARM64_REL32,
     MachO::ARM64_RELOC_SUBTRACTOR,
     MachO::ARM64_RELOC_UNSIGNED},
}};
static_assert(AllTypes.back().Architecture != Triple::UnknownArch,
              "each of frametable::Targets needs a row");

const RelocationTypes &typesOf(const ObjectFile &File) {
  return *std::ranges::find(AllTypes, File.getArch(),
                            &RelocationTypes::Architecture);
}

Fixup elfFixup(const ObjectFile &File, const RelocationRef &Relocation) {
  int64_t Addend =
      expectedToOptional(ELFRelocationRef(Relocation).getAddend()).value_or(0);
  if (is_contained(typesOf(File).ELFRelative32, Relocation.getType()))
    return {4, true, Addend};
  if (is_contained(typesOf(File).ELFAbsolute64, Relocation.getType()))
    return {8, false, Addend};
  return {};
}

Fixup coffFixup(const ObjectFile &File, const RelocationRef &Relocation) {
  // COFF measures from the end of the field.
  return Relocation.getType() == typesOf(File).COFFRelative32
             ? Fixup{4, true, -4}
             : Fixup{};
}

/// Mach-O writes a difference as two relocations of one field.
Fixup machOFixup(const MachOObjectFile &File, const RelocationRef &Relocation) {
  unsigned Bytes = 1U << File.getAnyRelocationLength(
                       File.getRelocation(Relocation.getRawDataRefImpl()));
  if (Relocation.getType() == typesOf(File).MachOSubtractor)
    return {Bytes, false, 0, -1};
  return Relocation.getType() == typesOf(File).MachOUnsigned ? Fixup{Bytes}
                                                             : Fixup{};
}

/// The entry with the highest key that is at most \p Address.
template <typename MapT> auto atOrBelow(MapT &Map, uint64_t Address) {
  auto Above = Map.upper_bound(Address);
  return Above == Map.begin() ? nullptr : &std::prev(Above)->second;
}

} // namespace

Expected<Image> Image::load(const ObjectFile &File) {
  const frametable::Target *Target =
      frametable::findTarget(Triple::getArchTypeName(File.getArch()));
  if (!Target)
    return createStringError("unsupported format '" + File.getFileFormatName() +
                             "': frametables are for " +
                             frametable::listTargets());
  Image Result(File, *Target);
  for (auto Step :
       {&Image::loadSections, &Image::loadSymbols, &Image::applyRelocations})
    if (Error Failure = (Result.*Step)())
      return Failure;
  return Result;
}

Error Image::loadSections() {
  bool NeedsAddresses = File.isRelocatableObject() && !File.isMachO();
  for (const SectionRef &S : File.sections()) {
    if (File.isELF() && !(ELFSectionRef(S).getFlags() & ELF::SHF_ALLOC))
      continue;
    uint64_t Address = NeedsAddresses ? NextFreeAddress : S.getAddress();
    SectionAddresses[S] = Address;
    NextFreeAddress = std::max(
        NextFreeAddress, alignTo(Address + S.getSize() + 1, SectionAlignment));
    if (S.isVirtual())
      continue;
    Expected<StringRef> Name = S.getName();
    if (!Name)
      return Name.takeError();
    Expected<StringRef> Contents = S.getContents();
    if (!Contents)
      return Contents.takeError();
    if (!Contents->empty())
      Sections[Address] = {
          *Name, Address, {Contents->bytes_begin(), Contents->bytes_end()}};
  }
  return Error::success();
}

Error Image::loadSymbols() {
  std::vector<SymbolRef> All(File.symbol_begin(), File.symbol_end());
  if (const auto *ELFFile = dyn_cast<ELFObjectFileBase>(&File))
    append_range(All, ELFFile->getDynamicSymbolIterators());
  for (const SymbolRef &S : All) {
    StringRef Name;
    uint32_t Flags = 0;
    uint64_t Address = 0;
    section_iterator Home = File.section_end();
    if (Error Failure = joinErrors(joinErrors(S.getName().moveInto(Name),
                                              S.getFlags().moveInto(Flags)),
                                   S.getAddress().moveInto(Address)))
      return Failure;
    if (Flags & SymbolRef::SF_Undefined) {
      Address = NextFreeAddress;
      NextFreeAddress += SectionAlignment;
    } else {
      Home = expectedToOptional(S.getSection()).value_or(Home);
      if (Home == File.section_end() || !SectionAddresses.contains(*Home))
        continue;
      Address += SectionAddresses[*Home] - Home->getAddress();
    }
    SymbolAddresses[S] = Address;
    bool IsLabel = Flags & SymbolRef::SF_FormatSpecific || Name.empty() ||
                   Name.starts_with(File.isMachO() ? "l" : ".");
    if (File.isMachO())
      Name.consume_front("_");
    if (!IsLabel)
      Symbols.insert({Address, {Name, (Flags & SymbolRef::SF_Global) != 0}});
  }
  return Error::success();
}

Error Image::applyRelocations() {
  bool IsLinked = !File.isRelocatableObject();
  std::vector<SectionRef> Lists(File.section_begin(), File.section_end());
  if (IsLinked)
    Lists = File.dynamic_relocation_sections();
  for (const SectionRef &List : Lists) {
    Expected<section_iterator> Target = List.getRelocatedSection();
    if (!Target)
      return Target.takeError();
    if (!IsLinked && (*Target == File.section_end() || (*Target)->isText() ||
                      !SectionAddresses.contains(**Target)))
      continue;
    // LLVM's iterators abort on a list that is out of bounds.
    if (Error Failure = List.getContents().takeError())
      return Failure;
    uint64_t Base = IsLinked ? 0 : SectionAddresses[**Target];
    for (const RelocationRef &Relocation : List.relocations())
      if (Error Failure = relocate(Relocation, Base + Relocation.getOffset()))
        return Failure;
  }
  return Error::success();
}

uint64_t Image::symbolAddress(const RelocationRef &Relocation) const {
  symbol_iterator S = Relocation.getSymbol();
  auto Found =
      S == File.symbol_end() ? SymbolAddresses.end() : SymbolAddresses.find(*S);
  return Found == SymbolAddresses.end() ? 0 : Found->second;
}

Error Image::relocate(const RelocationRef &Relocation, uint64_t Place) {
  Fixup F = File.isELF() ? elfFixup(File, Relocation)
            : File.isCOFF()
                ? coffFixup(File, Relocation)
                : machOFixup(cast<MachOObjectFile>(File), Relocation);
  if (F.Bytes == 0)
    return Error::success();
  if (bytesAt(Place).size() < F.Bytes)
    return createStringError("a relocation lies outside its section");
  Section &Home = *atOrBelow(Sections, Place);
  uint8_t *Field = &Home.Bytes[Place - Home.Address];
  // Only ELF keeps its addends apart from the fields.
  support::ulittle64_t Value(0);
  if (!File.isELF())
    std::memcpy(&Value, Field, F.Bytes);
  Value += F.Sign * symbolAddress(Relocation) + F.Addend -
           (F.IsRelative ? Place : 0);
  std::memcpy(Field, &Value, F.Bytes);
  return Error::success();
}

ArrayRef<uint8_t> Image::bytesAt(uint64_t Address) const {
  const Section *Home = atOrBelow(Sections, Address);
  if (!Home || Address - Home->Address >= Home->Bytes.size())
    return {};
  return ArrayRef(Home->Bytes).drop_front(Address - Home->Address);
}

std::string Image::nameOf(uint64_t Address) const {
  const Symbol *Best = nullptr;
  for (const auto &[_, S] : make_range(Symbols.equal_range(Address)))
    if (!Best || S.IsGlobal > Best->IsGlobal)
      Best = &S;
  return Best ? Best->Name.str() : "0x" + utohexstr(Address, true);
}

} // namespace stillpoint::dump
