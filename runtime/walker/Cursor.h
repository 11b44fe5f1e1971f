// Steps through managed frames, youngest first. Knows no heap.
#ifndef STILLPOINT_RUNTIME_WALKER_CURSOR_H
#define STILLPOINT_RUNTIME_WALKER_CURSOR_H

#include "base/Assert.h"
#include "walker/CodeMap.h"
#include "walker/Descriptor.h"

#include <stillpoint/contract.h>

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace stillpoint::walker {

/// A cursor's notes of where each register's value is kept.
using RegisterHomes = std::array<uintptr_t *, RegisterCount>;

/// Room for the roots of many frames.
using RootBuffer = std::array<uintptr_t *, 256>;

/// A frame at one of its calls, with the first \p Count of the frametable's
/// registers. The stubs lay it out.
template <unsigned Count> struct CallState {
  uintptr_t ReturnAddress;
  uintptr_t StackPointer;
  std::array<uintptr_t, Count> Registers;
};

/// What a frame's locations are relative to, by frametable::Location::Kind.
using Bases = std::array<uintptr_t, 3>;

inline uintptr_t *slotAt(uintptr_t Address) {
  return reinterpret_cast<uintptr_t *>(Address);
}

template <typename Visitor>
void visitChain(const StillStackObject *Next, Visitor &Visit) {
  for (; Next; Next = Next->previous)
    if (Next->layout)
      Visit.object(Next->address, *Next->layout, Next->count);
    else
      Visit.ambiguous(static_cast<uintptr_t *>(Next->address), Next->count);
}

/// Shows a frame's stack objects to \p Visit, which has:
///
///   root(uintptr_t *Slot)
///   object(void *Address, const StillLayout &, uint64_t Count)
///   ambiguous(const uintptr_t *Words, uint64_t Count)
template <typename Visitor>
void visitObjects(const Details &Frame, const Bases &From, Visitor &Visit) {
  using frametable::StackObject;
  for (const StackObject &O : Frame.Function->Objects) {
    uintptr_t Start = From[O.Start.Base] + O.Start.Offset;
    switch (O.Contents) {
    case StackObject::References:
      for (uint64_t I = 0; I < O.Count; ++I)
        Visit.root(slotAt(Start + (I * O.Stride)));
      break;
    case StackObject::Ambiguous:
      Visit.ambiguous(slotAt(Start), O.Count);
      break;
    case StackObject::Chain:
      visitChain(*reinterpret_cast<StillStackObject **>(Start), Visit);
      break;
    }
  }
}

/// A position in a stack. The homes are apart so that the rest can stay in the
/// walker's own registers.
///
/// A frame mostly saves the registers that its callee did. So the callee's
/// saves are read from its descriptor, and only those that the next frame does
/// not replace are ever written to the homes.
class Cursor {
public:
  Cursor(uintptr_t ReturnAddress, uintptr_t StackPointer, RegisterHomes &Homes)
      : ReturnAddress(ReturnAddress), StackPointer(StackPointer),
        Homes(Homes.data()), Cache(CodeMap::cache()) {}

  template <unsigned Count>
  Cursor(CallState<Count> &Call, RegisterHomes &Homes)
      : Cursor(Call.ReturnAddress, Call.StackPointer, Homes) {
    for (unsigned I = 0; I < Count; ++I)
      Homes[I] = &Call.Registers[I];
  }

  uintptr_t returnAddress() const { return ReturnAddress; }
  uintptr_t stackPointer() const { return StackPointer; }
  /// Where the callee keeps returnAddress(). Null before the first step.
  uintptr_t *returnAddressSlot() const { return ReturnAddressSlot; }
  /// Where the present frame's value of \p Register is kept, if anywhere.
  uintptr_t *home(unsigned Register) const {
    if (SavedByCallee >> Register & 1) [[likely]]
      return savedByCallee(Register);
    return Homes[Register];
  }

  /// Null if the frame is not managed.
  const Descriptor *describe() const { return Cache.find(ReturnAddress); }

  Bases bases() const {
    auto Read = [&](unsigned Register) {
      return home(Register) ? *home(Register) : 0;
    };
    return {StackPointer, Read(arch::Registers.FramePointer),
            Read(arch::Registers.BasePointer)};
  }

  /// Calls Visit.root with each root but the stack objects. It must have
  /// updated the slot when it returns, so that derived pointers can follow.
  /// Visit.derived, if it exists, gets the slots of those.
  /// Rare frames get a copy of it, so that the original can stay in registers.
  template <typename Visitor>
  [[gnu::always_inline]] void visitRoots(const Descriptor &Frame,
                                         Visitor &Visit) const {
    if (Frame.Flags & Descriptor::HasRareRoots) [[unlikely]]
      Cursor(*this).visitRareRoots(Frame, Visit);
    else
      visitMasks(Frame, Visit);
  }

  /// Moves to the caller.
  [[gnu::always_inline]] void step(const Descriptor &Frame) {
    stepStackPointer(Frame);
    if (Frame.Flags & Descriptor::HasRareSaves) [[unlikely]]
      returnThrough(
          applyRareSaves(*Frame.Rest->Function, slotAt(StackPointer), Homes));
    else
      returnThrough(slotAt(StackPointer) - Frame.ReturnAddressSlot);
  }

  /// Steps over the frames that need nothing but their masks, and lists their
  /// roots in \p Buffer. Stops at a frame beyond \p End or with a flag of
  /// \p Unusual, when it has counted \p FramesLeft down to zero, or sooner.
  std::span<uintptr_t *> skipPlainFrames(uintptr_t End, unsigned Unusual,
                                         size_t &FramesLeft,
                                         RootBuffer &Buffer);

private:
  [[gnu::always_inline]] void stepStackPointer(const Descriptor &Frame) {
    for (unsigned Left = SavedByCallee & ~Frame.SavedRegisters; Left != 0;
         Left &= Left - 1) [[unlikely]]
      Homes[std::countr_zero(Left)] = savedByCallee(std::countr_zero(Left));
    if (Frame.Flags & Descriptor::UsesFramePointer) [[unlikely]] {
      STILL_ASSERT(home(arch::Registers.FramePointer),
                   "a younger frame or a stub has kept the frame pointer");
      STILL_ASSERT(*home(arch::Registers.FramePointer) >= StackPointer,
                   "a frame pointer is not below its frame's stack pointer");
      StackPointer = *home(arch::Registers.FramePointer);
    }
    StackPointer += Frame.FrameBytes;
    Callee = &Frame;
    SavedByCallee = Frame.SavedRegisters;
  }

  void returnThrough(uintptr_t *Slot) {
    ReturnAddressSlot = Slot;
    ReturnAddress = *Slot;
  }

  uintptr_t *savedByCallee(unsigned Register) const {
    return slotAt(StackPointer) - Callee->Saves[Register];
  }

  static uintptr_t *applyRareSaves(const frametable::Function &Function,
                                   uintptr_t *CFA, uintptr_t **Homes) {
    for (const frametable::SavedRegister &Saved : Function.Saved)
      Homes[Saved.Register] = CFA - (Saved.BytesBelowCFA / sizeof(uintptr_t));
    return CFA - (Function.ReturnAddressBelowCFA / sizeof(uintptr_t));
  }

  template <typename Visitor>
  [[gnu::always_inline]] void visitMasks(const Descriptor &Frame,
                                         Visitor &Visit) const {
    for (uint32_t Left = Frame.RegisterRoots; Left != 0; Left &= Left - 1) {
      STILL_ASSERT(home(std::countr_zero(Left)),
                   "a younger frame or a stub has kept each root's register");
      Visit.root(home(std::countr_zero(Left)));
    }
    for (uint64_t Left = Frame.SlotRoots; Left != 0; Left &= Left - 1)
        [[unlikely]]
      Visit.root(slotAt(StackPointer) + std::countr_zero(Left));
  }

  template <typename Visitor>
  [[gnu::noinline]] void visitRareRoots(const Descriptor &Frame,
                                        Visitor Visit) const {
    const Bases From = bases();
    auto Find = [&](frametable::Location L) {
      return L.Base == frametable::Location::Register
                 ? home(L.Offset)
                 : slotAt(From[L.Base] + L.Offset);
    };
    // A derived pointer holds its distance while its base moves.
    for (const frametable::DerivedPointer &D : Frame.Rest->Derived)
      *Find(D.Derived) -= *Find(D.Base);
    visitMasks(Frame, Visit);
    for (frametable::Location L : Frame.Rest->OtherRoots)
      Visit.root(Find(L));
    for (const frametable::DerivedPointer &D : Frame.Rest->Derived)
      *Find(D.Derived) += *Find(D.Base);
    if constexpr (requires { Visit.derived(nullptr); })
      for (const frametable::DerivedPointer &D : Frame.Rest->Derived)
        Visit.derived(Find(D.Derived));
  }

  uintptr_t ReturnAddress;
  uintptr_t StackPointer;
  uintptr_t *ReturnAddressSlot = nullptr;
  const Descriptor *Callee = nullptr;
  /// The registers whose entries in Homes the callee has made stale.
  unsigned SavedByCallee = 0;
  uintptr_t **Homes;
  CodeMap::Cache Cache;
};

} // namespace stillpoint::walker

#endif
