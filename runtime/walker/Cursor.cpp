#include "walker/Cursor.h"

namespace stillpoint::walker {

// The loop that a scan of a deep stack spends its time in. It calls nothing, so
// that all of its state stays in registers.
[[gnu::noinline]] std::span<uintptr_t *>
Cursor::skipPlainFrames(uintptr_t End, unsigned Unusual, size_t &FramesLeft,
                        RootBuffer &Buffer) {
  struct Lister {
    void root(uintptr_t *Slot) { *Next++ = Slot; }
    uintptr_t **Next;
  } List{Buffer.data()};
  constexpr size_t MostRoots = RegisterCount + 64;
  uintptr_t **const Full = Buffer.data() + Buffer.size() - MostRoots;
  Unusual |= Descriptor::HasRareRoots | Descriptor::HasObjects |
             Descriptor::HasRareSaves;

  Cursor At = *this;
  At.Cache = CodeMap::cache(); // The walk itself may have outgrown the last.
  size_t Left = FramesLeft;
  auto MayGoOn = [&] {
    return Left != 0 && At.StackPointer <= End && List.Next <= Full;
  };
  while (MayGoOn()) {
    const uintptr_t Site = At.ReturnAddress;
    const Descriptor *Frame = At.Cache.findCached(Site);
    if (!Frame || Frame->Flags & Unusual)
      break;
    // A deep stack repeats itself. With this branch predicted, the next frame's
    // place does not wait for a lookup.
    do {
      At.visitMasks(*Frame, List);
      At.stepStackPointer(*Frame);
      At.returnThrough(slotAt(At.StackPointer) - Frame->ReturnAddressSlot);
      --Left;
    } while (At.ReturnAddress == Site && MayGoOn());
  }
  STILL_ASSERT(List.Next <= Buffer.data() + Buffer.size(),
               "the last frame's roots fit in the buffer");
  *this = At;
  FramesLeft = Left;
  return {Buffer.data(), List.Next};
}

} // namespace stillpoint::walker
