// All that the runtime knows of the root mode whose frames link their own roots
// into a list. In the other modes the list is empty.
#ifndef STILLPOINT_STACKS_SHADOWSTACK_H
#define STILLPOINT_STACKS_SHADOWSTACK_H

#include "modules/Modules.h"
#include "walker/Cursor.h"

#include <stillpoint/contract.h>

#include <cstdint>

namespace stillpoint {

/// The list of a stack that is not running. That of a running one is in its
/// StillThread, where compiled code pushes and pops.
class ShadowStack {
public:
  static bool isInUse() {
    return programRootMode().Finder == contract::RootFinder::ShadowStack;
  }

  void saveFrom(const StillThread &Owner) { Youngest = Owner.shadow_frames; }
  void restoreTo(StillThread &Owner) const { Owner.shadow_frames = Youngest; }

  /// Pops the frames below \p Address, which a raise or a jump is skipping.
  static void dropFramesBelow(StillThread &Owner, uintptr_t Address) {
    while (Owner.shadow_frames &&
           reinterpret_cast<uintptr_t>(Owner.shadow_frames) < Address)
      Owner.shadow_frames = Owner.shadow_frames->next;
  }

  /// Takes the visitor that walker::visitObjects does.
  template <typename Visitor> void visit(Visitor &Visit) const {
    for (StillShadowFrame *Frame = Youngest; Frame; Frame = Frame->next) {
      auto *Slots = reinterpret_cast<uintptr_t *>(Frame + 1);
      const auto [Count, Chains] = *Frame->map;
      STILL_ASSERT(Chains <= 1 && Chains <= Count,
                   "at most the first root is a list of stack objects");
      if (Chains != 0)
        walker::visitChain(reinterpret_cast<StillStackObject *>(Slots[0]),
                           Visit);
      for (uint32_t I = Chains; I < Count; ++I)
        Visit.root(&Slots[I]);
    }
  }

private:
  StillShadowFrame *Youngest = nullptr;
};

} // namespace stillpoint

#endif
