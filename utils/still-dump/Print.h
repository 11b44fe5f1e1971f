// The two forms of still-dump's output; see docs/tools.md.
#ifndef STILLPOINT_UTILS_STILL_DUMP_PRINT_H
#define STILLPOINT_UTILS_STILL_DUMP_PRINT_H

#include "Table.h"

namespace stillpoint::dump {

void printText(llvm::raw_ostream &OS, llvm::ArrayRef<Table> Tables);
void printJSON(llvm::raw_ostream &OS, llvm::ArrayRef<Table> Tables);

} // namespace stillpoint::dump

#endif
