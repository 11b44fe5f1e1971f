// The library's ML source, which the build embeds.
#include "ml/Typer.h"

#include "llvm/ADT/StringSwitch.h"

namespace still::ml {

StringRef libraryFile(StringRef Name) {
  return llvm::StringSwitch<StringRef>(Name)
#include "Library.inc"
      .Default("");
}

} // namespace still::ml
