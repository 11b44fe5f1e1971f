#include "Toolchain.h"
#include "System.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace stillpoint::driver {
namespace {

/// A plugin loads only into the major version of LLVM that it was built for.
Error checkClangVersion(const std::string &Clang) {
  ScratchDirectory Scratch;
  std::string Log = Scratch.file("version");
  consumeError(execute({Clang, "-dumpversion"}, {std::nullopt, Log, Log}));
  std::string Text = readFile(Log);
  StringRef Version = StringRef(Text).trim();
  if (Version.split('.').first == std::to_string(LLVM_VERSION_MAJOR))
    return Error::success();
  return failure("'" + Clang + "' is version '" + Version +
                 "', but Stillpoint needs clang from LLVM " +
                 Twine(LLVM_VERSION_MAJOR) + "; name it in STILLPOINT_CLANG");
}

Expected<std::string> findClang() {
  std::optional<std::string> Chosen = sys::Process::GetEnv("STILLPOINT_CLANG");
  std::string BuiltWith = STILLPOINT_LLVM_BIN "/clang";
  if (!Chosen && sys::fs::can_execute(BuiltWith))
    return BuiltWith;
  std::string Name =
      Chosen.value_or("clang-" + std::to_string(LLVM_VERSION_MAJOR));
  if (!Name.empty())
    if (ErrorOr<std::string> Clang = sys::findProgramByName(Name);
        Clang && sys::fs::can_execute(*Clang)) {
      if (Error Failure = checkClangVersion(*Clang))
        return Failure;
      return *Clang;
    }
  return failure("cannot find '" + Name + "': install clang from LLVM " +
                 Twine(LLVM_VERSION_MAJOR) +
                 ", or name it in STILLPOINT_CLANG");
}

/// One spelling for all the triples that can share a runtime.
std::string platformName(const Triple &Target) {
  StringRef Arch = Triple::getArchTypeName(Target.getArch());
  if (Target.isWindowsGNUEnvironment())
    return (Arch + "-w64-windows-gnu").str();
  if (Target.isOSLinux() && !Target.isMusl() && !Target.isAndroid())
    return (Arch + "-linux-gnu").str();
  return Target.str();
}

} // namespace

bool isHost(const Triple &Target) {
  return platformName(Target) ==
         platformName(Triple(sys::getDefaultTargetTriple()));
}

Expected<Toolchain> Toolchain::find(const char *Argv0) {
  Expected<std::string> Clang = findClang();
  if (!Clang)
    return Clang.takeError();
  static char Anchor;
  std::string Executable = sys::fs::getMainExecutable(Argv0, &Anchor);
  Toolchain Result;
  Result.Prefix = sys::path::parent_path(sys::path::parent_path(Executable));
  Result.Clang = *Clang;
  return Result;
}

std::string Toolchain::libraryDirectory(const Triple &Target) const {
  return Prefix +
         (isHost(Target) ? "/lib" : "/lib/stillpoint/" + platformName(Target));
}

Expected<std::string> Toolchain::library(const Triple &Target,
                                         StringRef Name) const {
  std::string Path = libraryDirectory(Target) + "/" + Name.str();
  if (sys::fs::exists(Path))
    return Path;
  return failure("cannot link for " + platformName(Target) + ": there is no " +
                 Path +
                 (isHost(Target) ? ""
                                 : "; a target's runtime is built when its "
                                   "cross toolchain is installed"));
}

} // namespace stillpoint::driver
