// Keeps the cards of malloc memory true as its blocks are moved and freed. This
// follows optimisation, which knows these calls well and removes many.

#include "support/Calls.h"
#include "support/Library.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stillpoint {

static void reallocateWithCards(CallBase &Call, Value *Bytes) {
  RuntimeBuilder B(&Call);
  Value *Block = B.CreatePointerCast(Call.getArgOperand(0), B.getPtrTy());
  replaceCall(Call, B.declare(RuntimeFunction::still_realloc), {Block, Bytes});
}

static bool followAllocator(CallBase &Call) {
  RuntimeBuilder B(&Call);
  auto Given = [&](unsigned Index) { return Call.getArgOperand(Index); };
  switch (const LibFunc Callee = libFuncOf(&Call)) {
  case LibFunc_free:
    B.callDirectly(RuntimeFunction::still_before_free, Given(0));
    return true;
  // Only the sized forms of delete, since any allocator may stand behind them.
  case LibFunc_ZdlPvm:
  case LibFunc_ZdaPvm:
  case LibFunc_ZdlPvmSt11align_val_t:
  case LibFunc_ZdaPvmSt11align_val_t:
    B.callDirectly(RuntimeFunction::still_before_delete, {Given(0), Given(1)});
    return true;
  case LibFunc_realloc:
  case LibFunc_reallocarray:
    if (!isRawPointer(&Call) || Call.isMustTailCall())
      return false;
    // A product that overflows must fail, as the largest size does.
    reallocateWithCards(
        Call, Callee == LibFunc_realloc
                  ? Given(1)
                  : B.CreateIntrinsic(B.getInt64Ty(), Intrinsic::umul_fix_sat,
                                      {Given(1), Given(2), B.getInt32(0)}));
    return true;
  default:
    return false;
  }
}

bool FollowAllocatorsPass::transform(Function &F, FunctionAnalysisManager &) {
  bool Changed = false;
  for (CallBase *Call : callsIn(F))
    Changed |= followAllocator(*Call);
  return Changed;
}

} // namespace stillpoint
