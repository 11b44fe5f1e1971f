// Makes the StillSite by which a check names its place; see check.h.
#ifndef STILLPOINT_PASSES_CHECK_SITES_H
#define STILLPOINT_PASSES_CHECK_SITES_H

#include "stillpoint/check.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace stillpoint {

/// The names come from debug information where there is some, and otherwise
/// from the IR. One that is not known is empty.
class SiteBuilder {
public:
  explicit SiteBuilder(llvm::Module &M);

  llvm::Constant *at(const llvm::Instruction &I, StillSiteKind Kind,
                     llvm::StringRef Subject);
  llvm::Constant *atEntry(const llvm::Function &F, StillSiteKind Kind);

  /// The field or variable that \p Address is the address of.
  std::string nameOfPlace(llvm::Value &Address) const;
  /// The type of the object that \p Allocation makes.
  static std::string nameOfType(llvm::CallBase &Allocation);
  static std::string nameOfFunction(const llvm::Function &F);

private:
  llvm::Constant *define(const llvm::Function &F, const llvm::DILocation *Where,
                         StillSiteKind Kind, llvm::StringRef Subject);
  llvm::Constant *text(llvm::StringRef Text);
  std::string nameOfField(llvm::StructType &Struct, unsigned Index) const;

  llvm::Module &M;
  llvm::StringMap<llvm::Constant *> Texts;
  /// The source's structs and classes, by name with no template arguments.
  llvm::StringMap<llvm::SmallVector<const llvm::DICompositeType *, 1>> Structs;
};

} // namespace stillpoint

#endif
