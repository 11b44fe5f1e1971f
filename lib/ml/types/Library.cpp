// The library's ML source, which the build embeds.
#include "types/Typer.h"

#include "llvm/ADT/StringSwitch.h"

namespace stillpoint::ml {

StringRef libraryFile(StringRef Name) {
  return llvm::StringSwitch<StringRef>(Name)
#include "Library.inc"
      .Default("");
}

} // namespace stillpoint::ml
