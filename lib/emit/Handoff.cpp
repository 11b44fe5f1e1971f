#include "emit/Handoff.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stillpoint {

using frametable::StackObject;

/// Kind, offset, count and stride for each object.
static constexpr StringLiteral ObjectsMark = "stillpoint.roots";
static constexpr unsigned NumbersPerObject = 4;
static constexpr StringLiteral OptionsFlag = "stillpoint.table";

static MDNode *listOfNumbers(LLVMContext &Context, ArrayRef<uint64_t> Numbers) {
  return MDNode::get(Context,
                     map_to_vector(Numbers, [&](uint64_t N) -> Metadata * {
                       return ConstantAsMetadata::get(
                           ConstantInt::get(Type::getInt64Ty(Context), N));
                     }));
}

static uint64_t numberAt(const MDNode &List, unsigned Index) {
  return mdconst::extract<ConstantInt>(List.getOperand(Index))->getZExtValue();
}

void markFrameObjects(AllocaInst &Variable, ArrayRef<StackObject> Objects) {
  SmallVector<uint64_t> Numbers;
  for (const StackObject &O : Objects)
    append_values(Numbers, uint64_t{O.Contents},
                  static_cast<uint64_t>(O.Start.Offset), O.Count, O.Stride);
  Variable.setMetadata(ObjectsMark,
                       listOfNumbers(Variable.getContext(), Numbers));
}

SmallVector<StackObject> frameObjects(const AllocaInst &Variable) {
  SmallVector<StackObject> Objects;
  if (const MDNode *List = Variable.getMetadata(ObjectsMark))
    for (unsigned I = 0; I < List->getNumOperands(); I += NumbersPerObject)
      Objects.push_back(
          {.Contents = static_cast<StackObject::Kind>(numberAt(*List, I)),
           .Start = {.Offset = static_cast<int64_t>(numberAt(*List, I + 1))},
           .Count = numberAt(*List, I + 2),
           .Stride = numberAt(*List, I + 3)});
  return Objects;
}

TableOptions TableOptions::of(const Module &M) {
  const auto *List = dyn_cast_or_null<MDNode>(M.getModuleFlag(OptionsFlag));
  if (!List)
    return {};
  return {numberAt(*List, 0) != 0, numberAt(*List, 1) != 0,
          numberAt(*List, 2) != 0};
}

void TableOptions::recordIn(Module &M) const {
  M.setModuleFlag(
      Module::Error, OptionsFlag,
      listOfNumbers(M.getContext(), {SpillsRoots, IsOCaml, IsStandalone}));
}

} // namespace stillpoint
