// Errors, child processes and scratch files, as the driver uses them.
#ifndef STILLPOINT_UTILS_STILLC_SYSTEM_H
#define STILLPOINT_UTILS_STILLC_SYSTEM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace stillpoint::driver {

using Command = std::vector<std::string>;

inline llvm::Error failure(const llvm::Twine &Message) {
  return llvm::createStringError(Message);
}

/// A failure that a compiler has already explained on standard error.
inline llvm::Error reportedFailure() { return failure(""); }

/// Writes \p Words as a line that a shell would read back unchanged.
void printCommand(llvm::raw_ostream &OS, llvm::ArrayRef<std::string> Words);

/// Runs \p Words to completion. \p Redirects, if given, names the files for
/// standard input, output and error.
llvm::Error
execute(const Command &Words,
        llvm::ArrayRef<std::optional<llvm::StringRef>> Redirects = {});

/// The contents of a file, or nothing if it cannot be read.
std::string readFile(const llvm::Twine &Path);

/// A directory that is made on first use, and goes with this object.
class ScratchDirectory {
public:
  ScratchDirectory() = default;
  ScratchDirectory(const ScratchDirectory &) = delete;
  ScratchDirectory &operator=(const ScratchDirectory &) = delete;
  ~ScratchDirectory();

  std::string file(const llvm::Twine &Name);

private:
  llvm::SmallString<64> Path;
};

} // namespace stillpoint::driver

#endif
