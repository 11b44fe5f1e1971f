// An ELF, COFF or Mach-O file as it would lie in memory. A relocatable file is
// given addresses and has its data relocated, so that readers need not care
// whether it was linked.
#ifndef STILLPOINT_UTILS_STILL_DUMP_IMAGE_H
#define STILLPOINT_UTILS_STILL_DUMP_IMAGE_H

#include "frametable/Frametable.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Object/ObjectFile.h"

#include <map>
#include <vector>

namespace stillpoint::dump {

class Image {
public:
  struct Section {
    llvm::StringRef Name;
    uint64_t Address = 0;
    std::vector<uint8_t> Bytes;
  };

  struct Symbol {
    llvm::StringRef Name;
    bool IsGlobal = false;
  };

  static llvm::Expected<Image> load(const llvm::object::ObjectFile &File);

  const llvm::object::ObjectFile &file() const { return File; }
  const frametable::Target &target() const { return Target; }
  const std::map<uint64_t, Section> &sections() const { return Sections; }
  const std::multimap<uint64_t, Symbol> &symbols() const { return Symbols; }

  /// From \p Address to the end of its section; empty if it is in none.
  llvm::ArrayRef<uint8_t> bytesAt(uint64_t Address) const;

  /// The symbol at \p Address, or else the address in hexadecimal.
  std::string nameOf(uint64_t Address) const;

private:
  Image(const llvm::object::ObjectFile &File, const frametable::Target &Target)
      : File(File), Target(Target) {}

  llvm::Error loadSections();
  llvm::Error loadSymbols();
  llvm::Error applyRelocations();
  llvm::Error relocate(const llvm::object::RelocationRef &Relocation,
                       uint64_t Place);
  uint64_t symbolAddress(const llvm::object::RelocationRef &Relocation) const;

  const llvm::object::ObjectFile &File;
  const frametable::Target &Target;
  /// Those with contents, by address.
  std::map<uint64_t, Section> Sections;
  std::multimap<uint64_t, Symbol> Symbols;
  llvm::DenseMap<llvm::object::SectionRef, uint64_t> SectionAddresses;
  std::map<llvm::object::SymbolRef, uint64_t> SymbolAddresses;
  uint64_t NextFreeAddress = 0;
};

} // namespace stillpoint::dump

#endif
