// The prototypes in the tables of known functions, such as "r(pll)".
#ifndef STILLPOINT_PASSES_SUPPORT_PROTOTYPE_H
#define STILLPOINT_PASSES_SUPPORT_PROTOTYPE_H

#include "llvm/IR/InstrTypes.h"

namespace stillpoint {

/// The result, and then the parameters in brackets: v is void, r a reference,
/// p any other pointer, i and l integers of 32 and 64 bits, f float and d
/// double. A final dot stands for any further parameters.
class Prototype {
public:
  constexpr Prototype(const char *Text) : Text(Text) {}

  llvm::FunctionType *type(llvm::LLVMContext &Context) const;

  /// Whether \p Type is this one, but for the address spaces of its pointers.
  bool describes(const llvm::FunctionType &Type) const;

  /// Whether \p Call passes what the callee reads, and takes a reference as
  /// one. Front ends often declare every integer and pointer as a word.
  bool accepts(const llvm::CallBase &Call) const;

private:
  char result() const { return Text.front(); }
  llvm::StringRef parameters() const {
    return Text.drop_front(2).drop_back().rtrim('.');
  }
  bool isOpenEnded() const { return Text.contains('.'); }

  llvm::StringRef Text;
};

} // namespace stillpoint

#endif
