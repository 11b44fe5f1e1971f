// Tables in OCaml's format, from ocamlopt or from the plugin.
#ifndef STILLPOINT_UTILS_STILL_DUMP_OCAML_H
#define STILLPOINT_UTILS_STILL_DUMP_OCAML_H

#include "Image.h"
#include "frametable/OCaml.h"

#include "llvm/Support/JSON.h"

namespace stillpoint::dump {

struct OCamlSite {
  /// The symbol of the table that lists it.
  std::string Table;
  std::string Function;
  /// Of the return address, from the start of the function.
  uint64_t Offset = 0;
  frametable::ocaml::Descriptor Descriptor;
};

/// The sites of all the file's tables, each table in its own order.
llvm::Expected<std::vector<OCamlSite>> readOCamlSites(const Image &Memory);

void printOCamlSites(llvm::raw_ostream &OS, llvm::ArrayRef<OCamlSite> Sites);
llvm::json::Array toJSON(llvm::ArrayRef<OCamlSite> Sites);

} // namespace stillpoint::dump

#endif
