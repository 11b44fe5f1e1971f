#include "compare/Code.h"

#include "frametable/Encoding.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;

namespace stillpoint::driver {

Error Code::addObject(StringRef Path) {
  auto Owner = object::ObjectFile::createObjectFile(Path);
  if (!Owner)
    return Owner.takeError();
  const auto &File = cast<object::ELFObjectFileBase>(*Owner->getBinary());
  auto NameOf = [](const auto &Item) {
    return expectedToOptional(Item.getName()).value_or("");
  };
  for (const object::SectionRef &Section : File.sections()) {
    std::string_view Name = NameOf(Section);
    if (Section.isText())
      CodeBytes += Section.getSize();
    else if (Name == frametable::IndexSection ||
             Name == frametable::RecordSection)
      TableBytes += Section.getSize();
  }
  // LLVM's shadow-stack lowering names its frame maps so.
  for (object::ELFSymbolRef Symbol : File.symbols())
    if (NameOf(Symbol).starts_with("__gc_"))
      TableBytes += Symbol.getSize();
  return Error::success();
}

void Code::addAssembly(StringRef Text) {
  bool InFunction = false;
  for (StringRef Line : split(Text, '\n')) {
    // x86-64 marks comments with '#'; AArch64 with "//", and '#' is a number.
    size_t CommentStart = std::min(Line.find("# "), Line.find("// "));
    StringRef Comment = Line.substr(CommentStart);
    StringRef Statement = Line.take_front(CommentStart).trim();
    if (StringRef Name = Comment.split("-- Begin function ").second;
        !Name.empty()) {
      Functions.push_back({Name.str(), {}});
      InFunction = true;
    }
    InFunction &= !Statement.starts_with(".Lfunc_end");
    bool IsBlock = Statement.starts_with(".LBB");
    if (!InFunction || Statement.empty() ||
        (!IsBlock && (Statement.starts_with(".") || Statement.ends_with(":"))))
      continue;
    std::string Shown = ((IsBlock ? "" : "  ") + Statement).str();
    replace(Shown, '\t', ' ');
    AssemblyLine Parsed{Shown, Comment.contains("root store"),
                        Comment.contains("root load")};
    RootStores += Parsed.StoresRoot;
    RootLoads += Parsed.LoadsRoot;
    Functions.back().Lines.push_back(std::move(Parsed));
  }
}

} // namespace stillpoint::driver
