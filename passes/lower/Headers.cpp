// Turns still_tag and still_ref_count into loads of the header, and
// still_keep_alive into a use that takes no instruction.

#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Passes.h"
#include "support/Runtime.h"

#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace stillpoint {

static void inlineHeaderQuery(CallBase &Query, bool WantsTag) {
  using contract::Header;
  RuntimeBuilder B(&Query);
  Value *Bits = B.CreateLoad(
      B.getInt64Ty(), B.offset(Query.getArgOperand(0), -contract::HeaderBytes),
      "header");
  auto Extract = [&](contract::BitField Field) {
    Value *Shifted = B.CreateLShr(Bits, Field.Shift);
    return Field.Shift + Field.Width == 64
               ? Shifted
               : B.CreateAnd(Shifted, Field.largest());
  };
  Value *Answer = Extract(WantsTag ? Header::TagField : Header::RefsField);
  // As Header::refCount does.
  if (!WantsTag)
    Answer = B.CreateSelect(B.CreateICmpEQ(Extract(Header::FormField),
                                           B.getInt64(STILL_FORM_PREFIX)),
                            Answer, B.getInt64(0));
  Query.replaceAllUsesWith(Answer);
  Query.eraseFromParent();
}

static void inlineKeepAlive(CallBase &Call) {
  replaceCall(
      Call,
      InlineAsm::get(Call.getFunctionType(), "", "r", /*hasSideEffects=*/true),
      Call.getArgOperand(0));
}

bool InlineHeadersPass::transform(Function &F, FunctionAnalysisManager &) {
  bool Changed = false;
  for (CallBase *Call : callsIn(F))
    if (isHeaderQuery(*Call)) {
      inlineHeaderQuery(*Call, calls(Call, RuntimeFunction::still_tag));
      Changed = true;
    } else if (calls(Call, RuntimeFunction::still_keep_alive) &&
               isa<CallInst>(Call)) {
      inlineKeepAlive(*Call);
      Changed = true;
    }
  return Changed;
}

} // namespace stillpoint
