// Writes a module's descriptors in one of the formats.
#ifndef STILLPOINT_LIB_EMIT_TABLEWRITER_H
#define STILLPOINT_LIB_EMIT_TABLEWRITER_H

#include "emit/FrameReader.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/Support/Error.h"

namespace stillpoint {

class TableWriter {
public:
  virtual ~TableWriter() = default;
  /// Called just after the function's code, and still in its section.
  virtual llvm::Error add(const LabelledFunction &F) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<TableWriter> createNativeWriter(llvm::AsmPrinter &Printer,
                                                const llvm::Module &M);
std::unique_ptr<TableWriter> createOCamlWriter(llvm::AsmPrinter &Printer,
                                               const llvm::Module &M);

/// The start and end of the index that \p M's entries will be linked into.
std::pair<llvm::Constant *, llvm::Constant *>
declareIndexBounds(llvm::Module &M);

} // namespace stillpoint

#endif
