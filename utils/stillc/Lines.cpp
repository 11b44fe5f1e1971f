#include "Lines.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace stillpoint::driver {

/// The parser counts from zero. What it has made up itself has no line.
static unsigned lineOf(const std::optional<FileLocRange> &Range) {
  return Range ? Range->Start.Line + 1 : 0;
}

static void addLines(Module &M, StringRef Source,
                     const AsmParserContext &Places) {
  DIBuilder Builder(M);
  DIFile *File = Builder.createFile(Source, "");
  Builder.createCompileUnit(dwarf::DW_LANG_C, File, "stillc",
                            /*isOptimized=*/false, "", 0, "",
                            DICompileUnit::LineTablesOnly);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    const unsigned First = lineOf(Places.getFunctionLocation(&F));
    F.setSubprogram(Builder.createFunction(
        File, F.getName(), "", File, First,
        Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), First,
        DINode::FlagZero, DISubprogram::SPFlagDefinition));
    for (Instruction &I : instructions(F))
      I.setDebugLoc(DILocation::get(M.getContext(),
                                    lineOf(Places.getInstructionLocation(&I)),
                                    0, F.getSubprogram()));
  }
  Builder.finalize();
  if (!M.getModuleFlag("Debug Info Version"))
    M.addModuleFlag(Module::Warning, "Debug Info Version",
                    DEBUG_METADATA_VERSION);
}

Expected<bool> copyWithOwnLines(StringRef Source, StringRef Copy,
                                const Triple &Target) {
  auto Text = MemoryBuffer::getFile(Source);
  if (!Text)
    return createFileError(Source, Text.getError());
  // The parser ends the process over invalid IR that has debug information.
  if ((*Text)->getBuffer().contains("!DICompileUnit"))
    return false;
  LLVMContext Context;
  SMDiagnostic Unused;
  AsmParserContext Places;
  // The layout decides the alignment of each access that states none.
  std::unique_ptr<Module> M = parseAssembly(
      **Text, Unused, Context, nullptr,
      [&](StringRef, StringRef Layout) {
        return Layout.empty() ? Target.computeDataLayout() : Layout.str();
      },
      &Places);
  if (!M || verifyModule(*M))
    return false;
  addLines(*M, Source, Places);
  if (Error Failure = writeToOutput(Copy, [&](raw_ostream &OS) {
        WriteBitcodeToFile(*M, OS);
        return Error::success();
      }))
    return Failure;
  return true;
}

} // namespace stillpoint::driver
