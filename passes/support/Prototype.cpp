#include "support/Prototype.h"
#include "support/References.h"

using namespace llvm;

namespace stillpoint {

static Type *typeOfLetter(char Letter, LLVMContext &Context) {
  switch (Letter) {
  case 'v':
    return Type::getVoidTy(Context);
  case 'r':
    return referenceType(Context);
  case 'p':
    return PointerType::getUnqual(Context);
  case 'i':
    return Type::getInt32Ty(Context);
  case 'l':
    return Type::getInt64Ty(Context);
  case 'f':
    return Type::getFloatTy(Context);
  case 'd':
    return Type::getDoubleTy(Context);
  default:
    llvm_unreachable("a prototype has an unknown letter");
  }
}

FunctionType *Prototype::type(LLVMContext &Context) const {
  auto TypeOf = [&](char Letter) { return typeOfLetter(Letter, Context); };
  return FunctionType::get(TypeOf(result()),
                           map_to_vector(parameters(), TypeOf), isOpenEnded());
}

bool Prototype::describes(const FunctionType &Type) const {
  auto Matches = [](char Letter, llvm::Type *T) {
    llvm::Type *Wanted = typeOfLetter(Letter, T->getContext());
    return T == Wanted || (T->isPointerTy() && Wanted->isPointerTy());
  };
  ArrayRef<llvm::Type *> Given = Type.params();
  if (isOpenEnded())
    Given = Given.take_front(parameters().size());
  return Matches(result(), Type.getReturnType()) &&
         std::ranges::equal(parameters(), Given, Matches);
}

bool Prototype::accepts(const CallBase &Call) const {
  auto IsWord = [](const Value *V) { return V->getType()->isIntOrPtrTy(); };
  return Call.arg_size() >= parameters().size() &&
         all_of(Call.args(), IsWord) &&
         (Call.use_empty() ||
          (result() == 'r' ? isReference(&Call) : IsWord(&Call)));
}

} // namespace stillpoint
