#include "support/RuntimeFunctions.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stillpoint {

static ArrayRef<RuntimeFunctionInfo> runtimeFunctions() {
  using enum RuntimeFunctionInfo::Property;
  static constexpr RuntimeFunctionInfo Table[] = {
#define STILL_FUNCTION(NAME, PROTOTYPE, PROPERTIES)                            \
  {RuntimeFunction::NAME, #NAME, PROTOTYPE, PROPERTIES},
#include "stillpoint/abi/Functions.def"
  };
  return Table;
}

const RuntimeFunctionInfo &RuntimeFunctionInfo::of(RuntimeFunction Which) {
  return runtimeFunctions()[to_underlying(Which)];
}

const RuntimeFunctionInfo *
RuntimeFunctionInfo::declaredBy(const Value *Callee) {
  static const StringMap<const RuntimeFunctionInfo *> ByName = [] {
    StringMap<const RuntimeFunctionInfo *> Map;
    for (const RuntimeFunctionInfo &Info : runtimeFunctions())
      Map[Info.Name] = &Info;
    return Map;
  }();
  const auto *F = dyn_cast<Function>(Callee);
  return F && F->isDeclaration() && !F->isIntrinsic()
             ? ByName.lookup(F->getName())
             : nullptr;
}

const RuntimeFunctionInfo *RuntimeFunctionInfo::calledBy(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  const RuntimeFunctionInfo *Info =
      Call ? declaredBy(Call->getCalledOperand()) : nullptr;
  if (!Info)
    return nullptr;
  const bool Fits = Info->has(Inlined) ? Call->getFunctionType() ==
                                             Info->Type.type(V->getContext())
                                       : Info->Type.accepts(*Call);
  return Fits ? Info : nullptr;
}

Function *declarationOf(const Module &M, RuntimeFunction Which) {
  Function *F = M.getFunction(RuntimeFunctionInfo::of(Which).Name);
  return F && F->isDeclaration() ? F : nullptr;
}

bool calls(const Value *V, RuntimeFunction Which) {
  const RuntimeFunctionInfo *Info = RuntimeFunctionInfo::calledBy(V);
  return Info && Info->Which == Which;
}

bool callsRuntimeFunctionThat(const Value *V, unsigned Properties) {
  const RuntimeFunctionInfo *Info = RuntimeFunctionInfo::calledBy(V);
  return Info && Info->has(Properties);
}

} // namespace stillpoint
