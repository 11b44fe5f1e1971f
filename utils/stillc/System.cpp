#include "System.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace stillpoint::driver {

void printCommand(raw_ostream &OS, ArrayRef<std::string> Words) {
  auto IsPlain = [](char C) {
    return isAlnum(C) || StringRef("+,-./:=@_").contains(C);
  };
  ListSeparator Space(" ");
  for (StringRef Word : Words) {
    OS << Space;
    if (!Word.empty() && all_of(Word, IsPlain))
      OS << Word;
    else
      OS << '\'' << join(SmallVector<StringRef>(split(Word, '\'')), "'\\''")
         << '\'';
  }
  OS << '\n';
}

Error execute(const Command &Words,
              ArrayRef<std::optional<StringRef>> Redirects) {
  std::string Problem;
  int Status = sys::ExecuteAndWait(
      Words.front(), SmallVector<StringRef>(Words.begin(), Words.end()),
      std::nullopt, Redirects, 0, 0, &Problem);
  if (Status < 0)
    return failure(Words.front() + ": " + Problem);
  return Status == 0 ? Error::success() : reportedFailure();
}

std::string readFile(const Twine &Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}

ScratchDirectory::~ScratchDirectory() {
  if (!Path.empty())
    std::ignore = sys::fs::remove_directories(Path);
}

std::string ScratchDirectory::file(const Twine &Name) {
  if (Path.empty())
    if (std::error_code Code = sys::fs::createUniqueDirectory("stillc", Path))
      reportFatalUsageError("cannot make a temporary directory: " +
                            Twine(Code.message()));
  std::string File = (Path + "/" + Name).str();
  sys::RemoveFileOnSignal(File);
  return File;
}

} // namespace stillpoint::driver
