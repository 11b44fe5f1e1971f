// still-dump: prints the frametables in objects, archives and linked files.
#include "Print.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace stillpoint::dump;

static cl::OptionCategory Category("still-dump options");
static cl::list<std::string> Files(cl::Positional, cl::OneOrMore,
                                   cl::desc("FILE..."), cl::cat(Category));
static cl::opt<bool> AsJSON("json", cl::desc("Print JSON"), cl::cat(Category));
static cl::list<std::string> Wanted("function", cl::value_desc("name"),
                                    cl::desc("Print only this function"),
                                    cl::cat(Category));

static Error readBinary(object::Binary &Binary, const std::string &Name,
                        std::vector<Table> &Tables);

static Error readMember(const object::Archive::Child &Member,
                        const std::string &Archive,
                        std::vector<Table> &Tables) {
  Expected<StringRef> Name = Member.getName();
  if (!Name)
    return Name.takeError();
  auto Binary = Member.getAsBinary();
  if (!Binary)
    return createFileError(*Name, Binary.takeError());
  if (Error Failure =
          readBinary(**Binary, Archive + "(" + Name->str() + ")", Tables))
    return createFileError(*Name, std::move(Failure));
  return Error::success();
}

static Error readBinary(object::Binary &Binary, const std::string &Name,
                        std::vector<Table> &Tables) {
  if (auto *Archive = dyn_cast<object::Archive>(&Binary)) {
    Error Damage = Error::success();
    for (const object::Archive::Child &Member : Archive->children(Damage))
      if (Error Failure = readMember(Member, Name, Tables))
        return joinErrors(std::move(Failure), std::move(Damage));
    return Damage;
  }
  auto *File = dyn_cast<object::ObjectFile>(&Binary);
  if (!File)
    return createStringError("not an ELF, COFF or Mach-O file");
  Expected<Image> Memory = Image::load(*File);
  if (!Memory)
    return Memory.takeError();
  Expected<Table> Found = readTable(*Memory);
  if (!Found)
    return Found.takeError();
  Found->File = Name;
  if (!Wanted.empty()) {
    erase_if(Found->Functions, [](const DescribedFunction &F) {
      return !is_contained(Wanted, F.Name);
    });
    erase_if(Found->OCamlSites, [](const OCamlSite &S) {
      return !is_contained(Wanted, S.Function);
    });
  }
  if (!Found->Functions.empty() || !Found->OCamlSites.empty())
    Tables.push_back(std::move(*Found));
  return Error::success();
}

static Error readFile(const std::string &Name, std::vector<Table> &Tables) {
  auto Binary = object::createBinary(Name);
  if (!Binary)
    return Binary.takeError();
  size_t Before = Tables.size();
  if (Error Failure = readBinary(*Binary->getBinary(), Name, Tables))
    return Failure;
  if (Tables.size() > Before)
    return Error::success();
  return createStringError(Wanted.empty()
                               ? "no frametable"
                               : "no frametable for a function of that name");
}

/// LLVM's readers report some damage this way, and not as an Error.
static void reportDamage(void *Name, const char *Reason, bool) {
  WithColor::error(errs(), "still-dump")
      << '\'' << *static_cast<std::string *>(Name) << "': " << Reason << '\n';
  std::_Exit(1);
}

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  cl::HideUnrelatedOptions(Category);
  cl::SetVersionPrinter([](raw_ostream &OS) {
    OS << "still-dump " STILLPOINT_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  cl::ParseCommandLineOptions(
      Argc, Argv, "Prints the frametables in ELF, COFF and Mach-O files\n");

  std::vector<Table> Tables;
  for (std::string &Name : Files) {
    ScopedFatalErrorHandler Handler(reportDamage, &Name);
    if (Error Failure = readFile(Name, Tables))
      reportDamage(&Name, toString(std::move(Failure)).c_str(), false);
  }
  (AsJSON ? printJSON : printText)(outs(), Tables);
  return 0;
}
