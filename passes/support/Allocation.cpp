#include "support/Allocation.h"
#include "support/RuntimeFunctions.h"
#include "support/Settings.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace stillpoint {

std::optional<Allocation> Allocation::match(Value *V) {
  const RuntimeFunctionInfo *Callee = RuntimeFunctionInfo::calledBy(V);
  if (!Callee || !Callee->has(RuntimeFunctionInfo::Allocates))
    return std::nullopt;
  auto *Call = cast<CallBase>(V);
  if (Settings::of(*Call->getModule()).isTablesOnly())
    return std::nullopt;
  SmallVector<Value *, 3> Given(Call->args());
  switch (Callee->Which) {
  case RuntimeFunction::still_alloc:
    return {{Call, Constant::getNullValue(Given[0]->getType()), Given[0],
             Given[1]}};
  case RuntimeFunction::still_alloc_tagged:
    return {{Call, Given[0], Given[1], Given[2]}};
  case RuntimeFunction::still_alloc_object:
    return {{Call, Given[1], nullptr, nullptr, Given[0], Given[2]}};
  default:
    return std::nullopt;
  }
}

std::optional<KnownLayout> Allocation::knownLayout() const {
  return Layout ? KnownLayout::read(Layout, Call->getDataLayout())
                : std::nullopt;
}

static std::optional<uint64_t> smallConstant(Value *V) {
  auto *Number = dyn_cast<ConstantInt>(V);
  if (!Number || Number->uge(STILL_MAX_INLINE_BYTES))
    return std::nullopt;
  return Number->getZExtValue();
}

std::optional<uint64_t> Allocation::inlineBytes() const {
  uint64_t Total = STILL_MAX_INLINE_BYTES;
  if (!Layout) {
    auto [Words, Raw] =
        std::pair(smallConstant(References), smallConstant(Bytes));
    if (Words && Raw)
      Total = (*Words * WordBytes) + *Raw;
  } else if (std::optional<KnownLayout> Known = knownLayout();
             Known && !(Known->Flags & STILL_LAYOUT_ALIGN_16)) {
    if (!Known->ElementSize)
      Total = Known->Size;
    else if (std::optional<uint64_t> Elements = smallConstant(Count))
      Total = Known->Size + (*Elements * *Known->ElementSize);
  }
  Total = alignTo(Total, WordBytes);
  return Total < STILL_MAX_INLINE_BYTES ? std::optional(Total) : std::nullopt;
}

std::optional<bool>
Allocation::isReferenceAt(std::optional<int64_t> Offset) const {
  if (!Layout) {
    auto *Words = dyn_cast<ConstantInt>(References);
    if (Words && Words->isZero())
      return false;
    if (Words && Offset && *Offset >= 0)
      return Words->getValue().ugt(*Offset / WordBytes);
  } else if (std::optional<KnownLayout> Known = knownLayout();
             Known && !Known->HasCases && !Known->hasAmbiguousWords() &&
             Offset && static_cast<uint64_t>(*Offset) < Known->Size) {
    return is_contained(Known->References, alignDown(*Offset, WordBytes));
  }
  return std::nullopt;
}

bool Allocation::describeToOptimizer() const {
  if (Call->hasFnAttr(Attribute::AllocKind))
    return false;
  LLVMContext &Context = Call->getContext();
  Call->addRetAttr(Attribute::NoAlias);
  Call->addRetAttr(Attribute::NonNull);
  Call->addRetAttr(Attribute::getWithAlignment(Context, Align(WordBytes)));
  Call->addFnAttr(Attribute::WillReturn);
  std::optional<KnownLayout> Known = knownLayout();
  bool HasTail = Known && Known->ElementSize;
  if ((Layout && !Known) || (HasTail && !isa<CallInst>(Call)))
    return false;

  Call->addFnAttr(Attribute::get(Context, "alloc-family", "stillpoint"));
  Call->addFnAttr(Attribute::getWithAllocKind(
      Context, AllocFnKind::Alloc | AllocFnKind::Zeroed));
  // The one field that is not zero.
  if (HasTail) {
    IRBuilder<> B(Call->getNextNode());
    B.CreateStore(Count, B.CreatePtrAdd(Call, B.getInt64(Known->CountOffset)));
  }
  return true;
}

bool isHeaderQuery(const Instruction &I) {
  return isa<CallInst>(I) && (calls(&I, RuntimeFunction::still_tag) ||
                              calls(&I, RuntimeFunction::still_ref_count));
}

} // namespace stillpoint
