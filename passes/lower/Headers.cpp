// Turns still_tag and still_ref_count into loads of the header.

#include "Passes.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stillpoint {

static void inlineHeaderQuery(CallBase &Query, bool WantsTag) {
  RuntimeBuilder B(&Query);
  Value *Header = B.CreateLoad(
      B.getInt64Ty(), B.offset(Query.getArgOperand(0), -WordBytes), "header");
  Value *Answer =
      WantsTag
          ? B.CreateLShr(Header, STILL_HEADER_TAG_SHIFT)
          : B.CreateAnd(B.CreateLShr(Header, STILL_HEADER_REFS_SHIFT),
                        maskTrailingOnes<uint64_t>(STILL_HEADER_REFS_BITS));
  Query.replaceAllUsesWith(Answer);
  Query.eraseFromParent();
}

bool InlineHeadersPass::transform(Function &F, FunctionAnalysisManager &) {
  bool Changed = false;
  for (CallBase *Call : callsIn(F))
    if (isHeaderQuery(*Call)) {
      inlineHeaderQuery(*Call, calleeName(Call) == "still_tag");
      Changed = true;
    }
  return Changed;
}

} // namespace stillpoint
