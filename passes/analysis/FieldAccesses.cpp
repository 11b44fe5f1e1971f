#include "analysis/FieldAccesses.h"
#include "analysis/Places.h"
#include "support/Markers.h"

using namespace llvm;

namespace stillpoint {

FieldAccesses::FieldAccesses(const Allocation &Object)
    : Addresses({Object.Call}) {
  Obstacle = findObstacle(Object);
}

StringRef FieldAccesses::findObstacle(const Allocation &Object) {
  if (!Object.inlineBytes())
    return "its size is not a small constant";
  if (!isa<CallInst>(Object.Call))
    return "it is made by an invoke";
  const DataLayout &DL = Object.Call->getDataLayout();
  // The list grows as it is read.
  size_t Next = 0;
  while (Next < Addresses.size())
    for (Use &U : Addresses[Next++]->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(I) || isSettlement(I)) {
        Addresses.push_back(I);
        continue;
      }
      Culprit = I;
      if (!isa<LoadInst, StoreInst>(I) || &accessedAddress(*I) != &U)
        return "it escapes through";
      std::optional<int64_t> Offset = Place::of(U, DL).Offset;
      if (I->isVolatile() || !Offset || accessedType(*I)->isScalableTy())
        return "no variable could stand for the field of";
      Fields[*Offset].push_back(I);
    }
  Culprit = nullptr;
  int64_t End = 0;
  for (auto &[Offset, Accesses] : Fields) {
    Type *T = accessedType(*Accesses.front());
    if (Offset < End ||
        any_of(Accesses, [&](Instruction *I) { return accessedType(*I) != T; }))
      return "one of its fields is used at two types";
    End = Offset + static_cast<int64_t>(DL.getTypeStoreSize(T));
  }
  return {};
}

} // namespace stillpoint
