#include "syntax/Context.h"

#include "llvm/Support/raw_ostream.h"

namespace stillpoint::ml {

Context::~Context() {
  for (auto [Object, Destroy] : Objects)
    Destroy(Object);
}

StringRef Context::addFile(StringRef Name, StringRef Text) {
  unsigned File = Sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(Text, Name), SMLoc());
  return Sources.getMemoryBuffer(File)->getBuffer();
}

Position Context::position(SMLoc Loc) const {
  unsigned File = Sources.FindBufferContainingLoc(Loc);
  auto [Line, Column] = Sources.getLineAndColumn(Loc, File);
  return {Sources.getMemoryBuffer(File)->getBufferIdentifier(), Line, Column};
}

void Context::error(SMLoc Loc, const Twine &Message) {
  if (failed())
    return;
  llvm::raw_string_ostream OS(FirstError);
  Sources.PrintMessage(OS, Loc, llvm::SourceMgr::DK_Error, Message);
}

Context::Nested::Nested(Context &C, SMLoc Loc) : Depth(C.Depth) {
  if (++Depth > MaxNesting)
    C.error(Loc, "nesting is deeper than " + Twine(MaxNesting) + " levels");
}

} // namespace stillpoint::ml
