// The frametable of one file, with names for its addresses.
#ifndef STILLPOINT_UTILS_STILL_DUMP_TABLE_H
#define STILLPOINT_UTILS_STILL_DUMP_TABLE_H

#include "Image.h"
#include "OCaml.h"
#include "frametable/Frametable.h"

namespace stillpoint::dump {

struct DescribedFunction {
  std::string Name;
  /// In a relocatable file, from the start of its section.
  uint64_t Address = 0;
  frametable::Function Frame;
};

struct Table {
  std::string File;
  std::string Format;
  frametable::RegisterFile Registers{};
  std::vector<DescribedFunction> Functions;
  std::vector<OCamlSite> OCamlSites;
  uint64_t IndexBytes = 0;
  uint64_t RecordBytes = 0;
};

llvm::Expected<Table> readTable(const Image &Memory);

} // namespace stillpoint::dump

#endif
