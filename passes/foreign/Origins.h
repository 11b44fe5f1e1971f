// Follows pointers back to where their memory came from, through variables,
// fields, arguments and results. It finds only what one module shows.
#ifndef STILLPOINT_PASSES_FOREIGN_ORIGINS_H
#define STILLPOINT_PASSES_FOREIGN_ORIGINS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Module.h"

#include <optional>

namespace stillpoint {

struct Origin {
  /// A variable, a global or a call, or else the value at which the trail ends.
  llvm::Value *Object;
  /// The trail led through a global, or through a field, which stands for that
  /// field of every struct of its type.
  bool IsShared;
};

class Origins {
public:
  explicit Origins(llvm::Module &M) : M(M) {}

  /// What any of \p Pointers may point into, apart from null, as far as the
  /// module shows. Sets \p MayBeMore if code out of sight could add to that.
  llvm::SmallVector<Origin> of(llvm::ArrayRef<llvm::Value *> Pointers,
                               bool *MayBeMore = nullptr);

private:
  /// A struct type or a global, and an offset in it.
  using Cell = std::pair<const void *, int64_t>;

  std::optional<Cell> cellAt(llvm::Value *Address) const;
  llvm::ArrayRef<llvm::Value *> storedAt(llvm::Value *Address);

  llvm::Module &M;
  std::optional<llvm::DenseMap<Cell, llvm::SmallVector<llvm::Value *, 2>>>
      Stored;
};

} // namespace stillpoint

#endif
