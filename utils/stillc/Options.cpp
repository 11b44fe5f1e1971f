#include "Options.h"
#include "System.h"
#include "frametable/Frametable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace stillpoint::driver {
namespace {

/// Takes \p Word if it is stillc's to pass on, or not, as it sees fit.
bool takeOwnOption(StringRef Word, Options &Result) {
  if (Word.consume_front("--target="))
    Result.Target = Triple(Triple::normalize(Word));
  else if (Word.consume_front("--roots="))
    Result.Roots = Word;
  else if (Word.consume_front("--table-format="))
    Result.TableFormat = Word;
  else if (Word.consume_front("--runtime="))
    Result.Runtime = Word;
  else if (Word.starts_with("-O"))
    Result.Optimization = Word;
  else if (Word == "--shared-runtime")
    Result.SharedRuntime = true;
  else if (Word == "--tables-only")
    Result.TablesOnly = true;
  else if (Word == "--check")
    Result.Check = true;
  else if (Word == "-v")
    Result.Verbose = true;
  else
    return false;
  return true;
}

/// Notes what one of clang's options means for the rest of the command.
void noteClangOption(StringRef Word, Options &Result) {
  Result.Links &=
      !is_contained({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}, Word);
  Result.EmitsText |= Word == "-S";
  Result.EmitsLLVM |= Word == "-emit-llvm";
  Result.Shared |= Word == "-shared";
  Result.SharedRuntime |= Word == "-shared";
  if (Word.starts_with("-g"))
    Result.Debug = Word != "-g0";
  if (Word == "-flto" || Word.starts_with("-flto=") || Word == "-fno-lto")
    Result.LTO = Word != "-fno-lto";
}

/// The triple that the IR file \p Input names, if any.
std::string tripleOf(const Argument &Input) {
  if (!Input.isInput(".ll") && !Input.isInput(".bc"))
    return "";
  auto File = MemoryBuffer::getFile(Input.Text);
  if (!File)
    return "";
  if (Input.isInput(".bc"))
    return expectedToOptional(getBitcodeTargetTriple(**File)).value_or("");
  for (line_iterator Line(**File); !Line.is_at_end(); ++Line)
    if (Line->ltrim().starts_with("target triple"))
      return Line->split('"').second.split('"').first.str();
  return "";
}

/// As llc does. Clang would silently compile such a file for the host.
Triple defaultTarget(const Options &Result) {
  Triple Host(sys::getDefaultTargetTriple());
  for (const Argument &A : Result.Arguments)
    if (std::string Name = tripleOf(A); !Name.empty())
      if (Triple Named(Triple::normalize(Name));
          Named.getArch() != Host.getArch() || !Named.isOSUnknown())
        return Named;
  return Host;
}

Error checkInput(StringRef Path, const Options &Result) {
  sys::fs::file_status Status;
  if (std::error_code Code = sys::fs::status(Path, Status))
    return createFileError(Path, Code);
  if (sys::fs::is_directory(Status))
    return failure("'" + Path + "' is a directory");
  if (sys::fs::equivalent(Path, Result.Output))
    return failure("'" + Path + "' is both an input and the output");
  bool LanguageIsGiven = any_of(Result.Arguments, [](const Argument &A) {
    return StringRef(A.Text).starts_with("-x");
  });
  if (!LanguageIsGiven && !Path.contains(".so.") &&
      !is_contained({".ll", ".bc", ".c", ".ml", ".o", ".obj", ".a", ".so",
                     ".cpp", ".cc", ".cxx", ".s", ".S"},
                    sys::path::extension(Path)))
    return failure("cannot tell what '" + Path +
                   "' is: an input ends in .ll, .bc, .c, .ml or .o");
  return Error::success();
}

Error checkOptions(const Options &Result) {
  if (!contract::findRootMode(Result.Roots))
    return failure("unknown mode '--roots=" + Result.Roots + "': choose from " +
                   join(rootModeNames(), ", "));
  if (!frametable::findTarget(Triple::getArchTypeName(Result.Target.getArch())))
    return failure("unsupported target '" + Result.Target.str() +
                   "': Stillpoint supports " + frametable::listTargets());
  if (Result.Target.isOSWindows() && Result.LTO)
    return failure("-flto is not available for Windows, whose linker cannot "
                   "load the plugin");
  if (Result.Target.isOSWindows() && Result.SharedRuntime && Result.Links)
    return failure("on Windows the runtime is a static library only");
  if (Result.Check && (Result.TablesOnly || Result.TableFormat == "ocaml" ||
                       Result.rootMode().Finder == contract::RootFinder::Boehm))
    return failure("--check needs Stillpoint's own collector");
  if (Result.EmitsLLVM && Result.Links)
    return failure("-emit-llvm needs -S or -c");
  if (!Result.hasInput(""))
    return failure("no input files; try 'stillc --help'");
  if (!Result.Links && !Result.Output.empty() &&
      count_if(Result.Arguments, [](const Argument &A) { return A.IsInput; }) >
          1)
    return failure("-o names one file, but each input makes its own");
  for (const Argument &A : Result.Arguments)
    if (A.IsInput && A.Text != "-")
      if (Error Failure = checkInput(A.Text, Result))
        return Failure;
  return Error::success();
}

} // namespace

std::vector<std::string> rootModeNames() {
  std::vector<std::string> Names;
  Names.reserve(contract::RootModes.size());
  for (const contract::RootMode &Mode : contract::RootModes)
    Names.emplace_back(Mode.Name);
  return Names;
}

bool takesValue(StringRef Word) {
  return is_contained(
      {"-D",      "-I",        "-L",          "-MF",     "-MQ",      "-MT",
       "-T",      "-U",        "-Xassembler", "-Xclang", "-Xlinker", "-include",
       "-iquote", "-isysroot", "-isystem",    "-l",      "-mllvm",   "-u",
       "-x",      "-z",        "--sysroot"},
      Word);
}

bool Options::hasInput(StringRef Extension) const {
  return any_of(Arguments,
                [&](const Argument &A) { return A.isInput(Extension); });
}

Expected<Options> parseOptions(ArrayRef<StringRef> Words) {
  Options Result;
  bool HasTarget = false;
  while (!Words.empty()) {
    StringRef Word = Words.consume_front();
    bool IsSplit = is_contained({"-target", "--target", "--roots"}, Word);
    if ((Word == "-o" || IsSplit || takesValue(Word)) && Words.empty())
      return failure("'" + Word + "' needs a value");
    std::string Joined;
    if (IsSplit) {
      Joined = ("--" + Word.ltrim('-') + "=" + Words.consume_front()).str();
      Word = Joined;
    }
    HasTarget |= Word.starts_with("--target=");
    if (Word.consume_front("-o")) {
      Result.Output = Word.empty() ? Words.consume_front() : Word;
    } else if (!takeOwnOption(Word, Result)) {
      noteClangOption(Word, Result);
      Result.Arguments.push_back(
          {Word.str(), Word == "-" || !Word.starts_with("-")});
      if (takesValue(Word))
        Result.Arguments.push_back({Words.consume_front().str()});
    }
  }
  if (!HasTarget)
    Result.Target = defaultTarget(Result);
  Result.SharedRuntime |= Result.hasInput(".so");
  // Any -g option of the user's comes later, and so wins.
  if (Result.Check) {
    Result.Debug |= none_of(Result.Arguments,
                            [](const Argument &A) { return A.Text == "-g0"; });
    Result.Arguments.insert(Result.Arguments.begin(), {"-g"});
  }
  if (Error Failure = checkOptions(Result))
    return Failure;
  return Result;
}

} // namespace stillpoint::driver
